// Fills dist/ with the JavaScript, the addon and the command, for this platform.
import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, existsSync, rmSync } from "node:fs";
import { basename } from "node:path";

const quietly = { stdio: ["ignore", 2, 2] };
// Inside `npm pack`, its own options would apply to this install too.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_config_(dry_run|json|global)$/.test(name)));

function build(name) {
  const profile = process.env.INOCULATE_PROFILE ?? "release";
  const options = ["--locked", `--package=${name}`, `--profile=${profile}`, "--message-format=json-render-diagnostics"];
  const output = execFileSync("cargo", ["build", ...options], { stdio: ["ignore", "pipe", 2], maxBuffer: 1 << 28 });
  const artifact = String(output).trim().split("\n").map((line) => JSON.parse(line)).findLast((message) => message.filenames);
  return artifact.executable ?? artifact.filenames[0];
}

rmSync("dist", { recursive: true, force: true });
if (!existsSync("node_modules/typescript")) execSync("npm ci --include=dev", { ...quietly, env });
execSync("npx tsc", quietly);
copyFileSync(build("inoculate-node"), `dist/${process.platform}-${process.arch}.node`);
const command = build("inoculate");
copyFileSync(command, `dist/${basename(command)}`);
for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) copyFileSync(`../../${licence}`, `dist/${licence}`);
