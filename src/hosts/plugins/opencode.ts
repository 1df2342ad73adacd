import type { Hooks, PluginInput } from "@opencode-ai/plugin";

const TOAST_TIME = 20_000;

/** An MCP server's tool gives `content`, and one of OpenCode's own gives `output`. */
interface Result {
  output: string;
  /** What the screen shows of a command's output. */
  metadata?: { output?: string };
  content?: { type: string; text?: string; resource?: { text?: string } }[];
}

export default async function rootfence({ client, directory }: PluginInput): Promise<Hooks> {
  // A subagent has a session of its own, but its work is part of the turn that started it.
  const parents = new Map<string, string>();
  const resumed = new Set<string>();
  const topOf = (id: string): string => (parents.has(id) ? topOf(parents.get(id)!) : id);
  // A toast replaces the one before it, so it repeats what that still shows.
  let shown: { message: string; until: number }[] = [];
  const tell = (message: string): void => {
    shown = [...shown.filter(({ until }): boolean => until > Date.now()), { message, until: Date.now() + TOAST_TIME }];
    const all = shown.map((one): string => one.message).join("\n\n");
    void client.tui.showToast({ body: { message: all, variant: "warning", duration: TOAST_TIME } });
  };
  const session = (id: string): Session => ({ id: topOf(id), directory, tell });

  async function endTurn(id: string): Promise<void> {
    const reply = await report(session(id), "Stop", { stop_hook_active: resumed.delete(id) });
    if (reply.decision !== "block") return;
    resumed.add(id);
    const sent = await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: reply.reason ?? "" }] } });
    if (sent.error) resumed.delete(id);
  }

  return {
    "chat.message": async ({ sessionID }, { parts }): Promise<void> => {
      if (parents.has(sessionID) || resumed.has(sessionID)) return;
      const prompt = parts.map((part): string => (part.type === "text" ? part.text : "")).join("\n");
      await report(session(sessionID), "UserPromptSubmit", { prompt });
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }): Promise<void> => {
      const reply = await send(session(sessionID), "PreToolUse", { tool_name: tool, tool_use_id: callID, tool_input: args });
      if (reply.hookSpecificOutput?.permissionDecision) throw new Error(reply.hookSpecificOutput.permissionDecisionReason);
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result: Result): Promise<void> => {
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args };
      if (result.content) {
        const parts = result.content.map((part): { text?: string } => part.resource ?? part);
        const note = await finish(session(sessionID), call, parts.filter((part): part is { text: string } => part.text !== undefined));
        if (note) result.content.push({ type: "text", text: note });
      } else {
        const [output, onScreen] = [{ text: result.output }, { text: result.metadata?.output ?? "" }];
        const note = await finish(session(sessionID), call, [output, onScreen]);
        if (result.metadata?.output) result.metadata.output = onScreen.text;
        result.output = note ? `${output.text}\n${note}` : output.text;
      }
    },

    event: async ({ event }): Promise<void> => {
      if (event.type === "session.created" || event.type === "session.updated") {
        const { id, parentID } = event.properties.info;
        if (parentID) parents.set(id, parentID);
      } else if (event.type === "session.idle" && !parents.has(event.properties.sessionID)) {
        await endTurn(event.properties.sessionID);
      }
    },
  };
}
