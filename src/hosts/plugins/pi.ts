import type * as Pi from "@earendil-works/pi-coding-agent";

function sessionOf(context: Pi.ExtensionContext): Session {
  const tell = (message: string): void => (context.hasUI ? context.ui.notify(message, "warning") : console.error(message));
  return { id: context.sessionManager.getSessionId(), directory: context.cwd, tell };
}

function callOf(event: Pi.ToolCallEvent | Pi.ToolResultEvent): object {
  return { tool_name: event.toolName, tool_use_id: event.toolCallId, tool_input: event.input };
}

export default function rootfence(pi: Pi.ExtensionAPI): void {
  let isResumed = false;

  pi.on("before_agent_start", async (event, context): Promise<void> => {
    isResumed = false;
    await report(sessionOf(context), "UserPromptSubmit", { prompt: "prompt" in event ? event.prompt : "" });
  });

  pi.on("tool_call", async (event, context): Promise<Pi.ToolCallEventResult | undefined> => {
    const fields = { ...callOf(event), permission_mode: context.hasUI ? "default" : "headless" };
    const reply = await send(sessionOf(context), "PreToolUse", fields);
    const { permissionDecision: decision, permissionDecisionReason: reason = "" } = reply.hookSpecificOutput ?? {};
    if (decision === undefined) return undefined;
    if (decision === "deny" || !context.hasUI) return { block: true, reason };
    // The first choice is the one that Enter picks.
    const choice = await context.ui.select(`${reason}\n\nRun it?`, ["No", "Yes"]);
    return choice === "Yes" ? undefined : { block: true, reason: `The user said no to this call.\n${reason}` };
  });

  pi.on("tool_result", async (event, context): Promise<Pick<Pi.ToolResultEvent, "content"> | undefined> => {
    const content = structuredClone(event.content);
    const note = await finish(sessionOf(context), callOf(event), content.filter((part) => part.type === "text"));
    return note ? { content: [...content, { type: "text", text: note }] } : undefined;
  });

  pi.on("agent_before_settle", async (event, context): Promise<Pi.AgentBeforeSettleEventResult | undefined> => {
    const reply = await report(sessionOf(context), "Stop", { stop_hook_active: isResumed });
    if (reply.decision !== "block") return undefined;
    isResumed = true;
    const message = { type: "custom_message", customType: "rootfence", content: reply.reason ?? "", display: true } as const;
    return { entries: [...event.entries, message], continue: true };
  });
}
