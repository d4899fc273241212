// Times the installed shims inside Node.js, as their hosts call them.
import { readFileSync } from "node:fs";

const load = (path) => import(`data:text/javascript,${encodeURIComponent(readFileSync(`${process.env.HOME}/${path}`))}`);

async function time(harness, call) {
  const times = new Float64Array(101);
  for (const run of times.keys()) {
    const started = performance.now();
    await call();
    times[run] = performance.now() - started;
  }
  console.log(`gate: a command, through the ${harness} shim\t${times.toSorted()[50]}`);
}

const [args, hooks] = [{ command: "cargo test" }, {}];
const openclaw = (await load(".openclaw/extensions/inoculate/index.js")).default;
openclaw.register({ on: (name, hook) => (hooks[name] = hook), registerAgentToolResultMiddleware() {} });
await time("OpenClaw", () => hooks.before_tool_call({ toolName: "exec", params: args }, {}));
const opencode = await (await load(".config/opencode/plugins/inoculate.js")).Inoculate({ directory: process.cwd() });
await time("opencode", () => opencode["tool.execute.before"]({ tool: "bash" }, { args }));
