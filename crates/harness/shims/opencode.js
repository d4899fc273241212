// Written by `inoculate init`, and removed by `inoculate uninstall`. It only relays.
import { spawnSync } from "node:child_process";

const [program, ...args] = COMMAND;

export const Inoculate = async ({ directory }) => {
  const relay = (name, fields) => {
    const input = JSON.stringify({ hook_event_name: name, cwd: directory, ...fields });
    const child = spawnSync(program, args, { input, encoding: "utf8", maxBuffer: 2 ** 30 });
    if (child.status !== 0) throw new Error(`Inoculate failed: ${child.error ?? child.stderr}`);
    const reply = JSON.parse(child.stdout || "{}");
    if (reply.decision === "block") throw new Error(reply.reason);
    return reply;
  };
  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      output.system.push(...(relay("system.transform", { sessionID }).system ?? []));
    },
    "tool.execute.before": async (input, output) => {
      Object.assign(output.args, relay("tool.execute.before", { ...input, tool_input: output.args }).args);
    },
    "tool.execute.after": async ({ args, ...input }, output) => {
      const result = output?.output ?? output?.content;
      Object.assign(output ?? {}, relay("tool.execute.after", { ...input, tool_input: args, result }).output);
    },
    event: async ({ event }) => {
      if (event.type === "session.created") relay(event.type, event.properties);
    },
  };
};
