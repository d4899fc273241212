// Written by `inoculate init`, and removed by `inoculate uninstall`. It only relays.
import { spawnSync } from "node:child_process";

const [program, ...args] = COMMAND;

const relay = (name) => (event, ctx) => {
  const input = JSON.stringify({ hook_event_name: name, event, ctx });
  const child = spawnSync(program, args, { input, encoding: "utf8", maxBuffer: Infinity });
  if (child.status !== 0) throw new Error(`Inoculate failed: ${child.error ?? child.stderr}`);
  return child.stdout ? JSON.parse(child.stdout) : undefined;
};

export default {
  id: "inoculate",
  name: "Inoculate",
  register(api) {
    for (const name of ["before_prompt_build", "before_agent_run", "before_tool_call", "subagent_spawned", "message_sending"])
      api.on(name, relay(name));
    api.registerAgentToolResultMiddleware(relay("tool_result"), { runtimes: ["openclaw", "codex"] });
  },
};
