// Usage: node build.js PAGE POLICY DEPFILE
//
// Bundles the interface into one page, with a content security policy that admits nothing else.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { argv } from "node:process";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const [pagePath, policyPath, depfilePath] = argv.slice(2);
const root = dirname(fileURLToPath(import.meta.url));
const licence = readFileSync(resolve(root, "node_modules/preact/LICENSE"), "utf8");

const bundle = await build({
  absWorkingDir: root,
  entryPoints: ["src/main.tsx"],
  outdir: "out",
  bundle: true,
  minify: true,
  metafile: true,
  write: false,
  target: "es2022",
  banner: { js: `/*! Includes Preact.\n${licence}*/` },
});
const [script, style] = [".js", ".css"].map(
  (suffix) => bundle.outputFiles.find((file) => file.path.endsWith(suffix)).text,
);

/** @param {string} text */
const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
const policy = [
  "default-src 'none'",
  `script-src ${hash(script)}`,
  `style-src ${hash(style)}`,
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

const parts = { policy, script: `<script>${script}</script>`, style: `<style>${style}</style>` };
const template = readFileSync(resolve(root, "src/page.html"), "utf8");
writeFileSync(
  pagePath,
  template.replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]),
);
writeFileSync(policyPath, policy);

const inputs = ["src/page.html", ...Object.keys(bundle.metafile.inputs)];
const escaped = inputs.map((input) => resolve(root, input).replaceAll(" ", "\\ "));
writeFileSync(depfilePath, `${pagePath}: ${escaped.join(" ")}\n`);
