import { render } from "preact";
import { App } from "./app";
import { followSystemTheme } from "./theme";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/frame.css";
import "./styles/grid.css";
import "./styles/summary.css";
import "./styles/charts.css";
import "./styles/code.css";
import "./styles/home.css";

followSystemTheme();
render(<App />, document.body.appendChild(document.createElement("div")));
