// rootfence's plugin: it hands each event to `rootfence hook`, and does as that says.
// `rootfence install` rewrites this file, and `rootfence uninstall` removes it.

const HOOK: string[] = ["rootfence", "hook"];

/** The hook's answer, in Claude Code's format. */
interface Reply {
  systemMessage?: string;
  decision?: "block";
  reason?: string;
  hookSpecificOutput?: {
    permissionDecision?: "deny" | "ask";
    permissionDecisionReason?: string;
    updatedToolOutput?: string[];
    additionalContext?: string;
  };
}

/** Where the agent works, and how its user is told something. */
interface Session {
  id: string;
  directory: string;
  tell: (message: string) => void;
}

/** Throws if the hook fails. Before a tool call, that makes the host refuse the call. */
async function send(session: Session, event: string, fields: object): Promise<Reply> {
  const { execFile } = await import("node:child_process");
  const payload = JSON.stringify({ hook_event_name: event, session_id: session.id, cwd: session.directory, ...fields });
  // The hook gives up by itself well before this. The end of a turn may run the user's tests.
  const timeout = event === "Stop" ? 600_000 : 30_000;
  const options = { cwd: session.directory, timeout, maxBuffer: Infinity, windowsHide: true };
  const answer = await new Promise<string>((resolve, reject): void => {
    const hook = execFile(HOOK[0], HOOK.slice(1), options, (error, stdout, stderr): void => {
      if (error === null) resolve(stdout);
      else reject(new Error(`rootfence's hook failed (${stderr.trim() || error.message}). \`rootfence doctor --host ${HOOK.at(-1)}\` may say more.`));
    });
    // A hook that ends without reading is reported above.
    hook.stdin?.on("error", (): void => {}).end(payload);
  });
  const reply: Reply = JSON.parse(answer || "{}");
  if (reply.systemMessage) session.tell(reply.systemMessage);
  return reply;
}

/** For the events that decide nothing: a failure is only shown. */
async function report(session: Session, event: string, fields: object): Promise<Reply> {
  return send(session, event, fields).catch((error: Error): Reply => {
    session.tell(error.message);
    return {};
  });
}

/** Reports a call that has ended, and masks the secrets in its `outputs`. Gives a note for the model, if there is one. */
async function finish(session: Session, call: object, outputs: { text: string }[]): Promise<string | undefined> {
  const reply = await report(session, "PostToolUse", { ...call, tool_response: outputs.map((output): string => output.text) });
  reply.hookSpecificOutput?.updatedToolOutput?.forEach((masked, index): void => {
    outputs[index].text = masked;
  });
  return reply.hookSpecificOutput?.additionalContext;
}
