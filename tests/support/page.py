"""Uses the web interface as a person would, and reads what it shows."""

import re
from urllib.parse import parse_qs, urlsplit

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from bench.chromium import UNTIL_SETTLED

READ_ROWS = """
    const rows = document.querySelectorAll(`${arguments[0]} .row:not(.heading, .more, .divider)`);
    return [...rows].map((row) => ({
        name: (row.querySelector(".label") ?? row.querySelector(".text")).textContent,
        gutter: row.querySelector(".gutter")?.textContent,
        depth: Number(row.ariaLevel ?? 1) - 1,
        is_selected: row.ariaSelected === "true",
        is_linked: row.matches(".is-linked"),
        ...Object.fromEntries([...row.querySelectorAll("[data-key]")].map((cell) =>
            [cell.dataset.key, (cell.querySelector(".value") ?? cell).textContent])),
    }));
"""


def number_in(text):
    """Seconds, or a count."""
    value, unit = (
        re.search(r"(\d[\d,.]*) ?([mµn]?)", text or "0").groups() if text != "–" else ("0", "")
    )
    return float(value.replace(",", "")) * {"": 1, "m": 1e-3, "µ": 1e-6, "n": 1e-9}[unit]


class Page:
    def __init__(self, driver, url):
        self.driver, self.url = driver, url
        driver.get("about:blank")
        driver.get_log("browser")
        driver.get(url)
        self.settle()

    def settle(self):
        self.driver.execute_async_script(UNTIL_SETTLED)

    def complaints(self):
        """The console's, but for requests that were refused with a reason, and our own reading."""
        messages = (entry["message"] for entry in self.driver.get_log("browser"))
        return [
            message
            for message in messages
            if not re.search("status of 4(00|22)|getImageData", message)
        ]

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector, text=None):
        found = [e for e in self.all(selector) if text in (None, e.get_attribute("textContent"))]
        assert found, f"no {selector} with {text!r} in:\n{self.text('body')}"
        return found[0]

    def text(self, selector):
        return "\n".join(element.text for element in self.all(selector))

    def rows(self, within="main"):
        return self.driver.execute_script(READ_ROWS, within)

    def selected(self, within="main"):
        (row,) = (row for row in self.rows(within) if row["is_selected"])
        return row

    @property
    def place(self):
        return parse_qs(urlsplit(self.driver.current_url).fragment)

    def _perform(self, build):
        build(ActionChains(self.driver, duration=0)).perform()
        self.settle()

    def click(self, selector, text=None):
        self.find(selector, text).click()
        self.settle()

    def double_click(self, selector, text=None):
        self._perform(lambda actions: actions.double_click(self.find(selector, text)))

    def view(self, title):
        self.click("nav a", title)

    def choose(self, label, title):
        Select(self.find(f"select[aria-label='{label}']")).select_by_visible_text(title)
        self.settle()

    def type(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self._perform(lambda actions: actions.send_keys(key))

    def _move(self, actions, selector, across, down):
        """`across` is a share of the element's width, and `down` is in pixels."""
        box = self.driver.execute_script(
            "return arguments[0].getBoundingClientRect()", self.find(selector)
        )
        x, y = box["x"] + across * box["width"], box["y"] + down
        actions.w3c_actions.pointer_action.move_to_location(round(x), round(y))
        return actions

    def point(self, selector, across, down, clicks=0):
        """Returns the tooltip."""

        def build(actions):
            self._move(actions, selector, across, down)
            return actions.double_click() if clicks == 2 else actions.click() if clicks else actions

        self._perform(build)
        return self.text("[role=tooltip]")

    def drag(self, selector, begin, end, down=30):
        self._perform(
            lambda actions: self._move(
                self._move(actions, selector, begin, down).click_and_hold(), selector, end, down
            ).release()
        )

    def colour_at(self, selector, across, down):
        """The theme's name for it, or None."""
        script = """
            const [canvas, across, down, names] = arguments;
            const pen = canvas.getContext("2d");
            const pixel = pen.getImageData(across * canvas.width, down, 1, 1).data;
            return names.find((name) => {
                const hex = getComputedStyle(canvas).getPropertyValue(`--${name}`).match(/\\w\\w/g);
                return hex.every((part, i) => Math.abs(parseInt(part, 16) - pixel[i]) < 4);
            });
        """
        names = """running waiting preempted critical text span counter native system managed
            interpreted inlined kernel""".split()
        return self.driver.execute_script(script, self.find(selector), across, down, names)

    def back(self):
        self.driver.back()
        self.settle()

    def reload(self):
        self.driver.refresh()
        self.settle()
