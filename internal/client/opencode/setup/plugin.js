// @ts-check
// Pawl's plugin for OpenCode. `pawl install opencode` writes this file and
// `pawl uninstall opencode` removes it. It only relays: pawl-hook decides.
// Revision: 3
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";

const PROGRAM = "pawl-hook";

// Longer than the hook's own deadline for a tool call.
const TOOL_TIMEOUT_MS = 10_000;

// While the fence is on, this folder holds a link to pawl-hook under the name of each shell.
const SHELLS = join(homedir(), ".local/state/pawl/fence/shells");

/**
 * @typedef {{deny?: string, args?: object, output?: string, context?: string, notice?: string, halt?: string}} Reply
 * @typedef {{sessionID: string} & Record<string, unknown>} Input
 * @typedef {import("@opencode-ai/sdk").ToolPart} ToolPart
 */

/**
 * Runs the hook once. It rejects unless the hook gave a proper answer.
 * @param {object} payload
 * @param {Record<string, string>} variables
 * @param {number} [timeout]
 * @returns {Promise<Reply>}
 */
function runHook(payload, variables, timeout) {
  return new Promise((resolve, reject) => {
    const child = spawn(PROGRAM, ["opencode"], { timeout, env: { ...process.env, ...variables } });
    let stdout = "";
    let stderr = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      stdout += text;
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      stderr += text;
    });
    child.on("error", reject);
    child.stdin.on("error", () => {}); // the exit status tells the story
    child.on("close", (status, signal) => {
      try {
        /** @type {Reply} */
        const reply = JSON.parse(stdout || "{}");
        if (status === 0 || reply.deny) resolve(reply);
        else reject(new Error(stderr.trim() || `ended with ${signal ?? status}`));
      } catch (error) {
        reject(error);
      }
    });
    child.stdin.end(JSON.stringify(payload));
  });
}

/**
 * Puts a reply's text into a tool's result, which for an MCP tool is a list of blocks.
 * @param {{output?: string, content?: {type: string, text?: string}[]}} result
 * @param {string | undefined} replacement
 * @param {string} context
 */
function amend(result, replacement, context) {
  if (Array.isArray(result.content)) {
    if (replacement) result.content = [{ type: "text", text: replacement }];
    if (context) result.content.push({ type: "text", text: context });
  } else if (replacement || context) {
    result.output = [replacement ?? result.output, context].filter(Boolean).join("\n\n");
  }
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Pawl = async ({ client, directory }) => {
  /** @type {string[]} */
  let servers = [];
  /** @type {Record<string, string>} Names the shell that the fence stands in for, if it does. */
  const fence = {};
  /** @type {Map<string, string>} The session that a subagent's belongs to. */
  const roots = new Map();
  /** @type {Map<string, Promise<Reply>>} The hook's answer to each session's start. */
  const starts = new Map();
  /** @type {Map<string, string | undefined>} Calls that have yet to end, with context for their result. */
  const running = new Map();
  /** @type {Map<string, Promise<ToolPart["state"]>>} What the model may be told of each call that threw. */
  const failures = new Map();
  /** @type {Set<string>} Sessions that were just refused their end. */
  const resumed = new Set();
  /** @type {Set<string>} Sessions whose turn ended in an error or an interrupt. */
  const broken = new Set();

  /** @param {string} message */
  const tell = (message) => client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});

  /** @type {(event: string, input: Input, output?: object, timeout?: number) => Promise<Reply>} */
  const ask = async (event, input, output, timeout) => {
    const root = roots.get(input.sessionID);
    const reply = await runHook({ event, directory, servers, root, input, output }, fence, timeout);
    if (reply.notice) tell(reply.notice);
    // Not awaited: the session ends only once this hook has returned.
    if (reply.halt) client.session.abort({ path: { id: root ?? input.sessionID } }).catch(() => {});
    return reply;
  };

  /** @type {typeof ask} For events that go ahead even if the hook fails. A result is then withheld. */
  const consult = (event, input, output) =>
    ask(event, input, output).catch((error) => {
      tell(`Pawl could not handle ${event}: ${error.message}`);
      return { output: "The tool ran, but Pawl withheld its result: it could not be checked for secrets." };
    });

  /** @param {string} sessionID */
  const start = (sessionID) => {
    const reply = starts.get(sessionID) ?? consult("session.start", { sessionID });
    starts.set(sessionID, reply);
    return reply;
  };

  /** @param {string} sessionID */
  const stop = async (sessionID) => {
    const again = resumed.delete(sessionID);
    if (broken.delete(sessionID) || roots.has(sessionID)) return;
    const { deny } = await consult("session.idle", { sessionID, again });
    if (!deny) return;
    resumed.add(sessionID);
    await client.session.promptAsync({ path: { id: sessionID }, body: { parts: [{ type: "text", text: deny }] } });
  };

  /**
   * Reports a call that threw, and returns its state with any secret removed.
   * @param {ToolPart} part
   * @param {import("@opencode-ai/sdk").ToolStateError} state
   */
  const report = async (part, state) => {
    const { id, tool, sessionID, messageID, callID } = part;
    // Of an interrupted command, the model is given the output so far.
    const error = [state.error, state.metadata?.output].filter(Boolean).join("\n");
    const { output } = await consult("tool.execute.error", { tool, sessionID, callID, args: state.input }, { error });
    if (!output) return state;
    const redacted = { ...state, error: output, metadata: {} };
    // A continued session reads the stored part.
    const url = `/session/${sessionID}/message/${messageID}/part/${id}`;
    // @ts-expect-error: a plugin's client has no method for this endpoint.
    await client._client.patch({ url, body: { ...part, state: redacted } }).catch(() => {});
    return redacted;
  };

  /** @param {ToolPart} part */
  const review = (part) => {
    if (part.state.status === "error" && running.delete(part.callID)) failures.set(part.id, report(part, part.state));
    return failures.get(part.id);
  };

  return {
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {});
      const settings = /** @type {{shell?: string}} */ (config);
      const chosen = settings.shell || process.env.SHELL || "bash";
      const shell = /(^|\/)(fish|nu)$/.test(chosen) ? "bash" : chosen; // as OpenCode does for its tool
      const link = join(SHELLS, basename(shell));
      if (link === shell || !existsSync(link)) return;
      settings.shell = link;
      fence.PAWL_FENCE_SHELL = chosen;
    },

    "shell.env": async ({ sessionID, callID }, { env }) => {
      Object.assign(env, fence);
      const judged = sessionID && callID && running.has(callID);
      if (judged && fence.PAWL_FENCE_SHELL) env.PAWL_FENCE_SESSION = roots.get(sessionID) ?? sessionID;
    },

    "tool.execute.before": async (input, output) => {
      const reply = await ask("tool.execute.before", input, output, TOOL_TIMEOUT_MS).catch((error) => {
        throw new Error(`Pawl could not judge this call, so it did not run: ${error.message}`);
      });
      if (reply.deny) throw new Error(reply.deny);
      if (reply.args) {
        // OpenCode keeps its own reference to the arguments.
        for (const key of Object.keys(output.args)) delete output.args[key];
        Object.assign(output.args, reply.args);
      }
      running.set(input.callID, reply.context);
    },

    "tool.execute.after": async (input, output) => {
      const earlier = running.get(input.callID);
      running.delete(input.callID);
      const reply = await consult("tool.execute.after", input, output);
      amend(output, reply.output, [earlier, reply.context].filter(Boolean).join("\n\n"));
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      await start(sessionID);
      const typed = parts.filter((part) => part.type === "text").filter((part) => !part.synthetic);
      if (typed.length === 0 || resumed.has(sessionID)) return;
      const reply = await consult("chat.message", { sessionID, prompt: typed.map((part) => part.text).join("\n") });
      if (reply.deny) {
        await tell(reply.deny); // OpenCode does not show this error's text
        throw new Error(reply.deny);
      }
      if (reply.context) typed[typed.length - 1].text += `\n\n${reply.context}`;
    },

    // The system prompt is built anew for each request, so this outlives compaction.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const context = sessionID && (await start(sessionID)).context;
      if (context) system.push(context);
    },

    // A tool that throws raises no tool.execute.after, and the request for its result does not wait for events.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const part of messages.flatMap((message) => message.parts)) {
        if (part.type === "tool") part.state = (await review(part)) ?? part.state;
      }
    },

    event: async ({ event }) => {
      if (event.type === "session.created") {
        const { id, parentID } = event.properties.info;
        if (parentID) roots.set(id, roots.get(parentID) ?? parentID);
      } else if (event.type === "session.error" && event.properties.sessionID) {
        broken.add(event.properties.sessionID);
      } else if (event.type === "session.idle") {
        await stop(event.properties.sessionID);
      } else if (event.type === "message.part.updated" && event.properties.part.type === "tool") {
        await review(event.properties.part);
      }
    },
  };
};
