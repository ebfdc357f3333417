const WRITING = ["write", "edit"];
const RECALLING = ["read", "bash", "powershell", ...WRITING];

export default function (pi) {
  let source = "startup";
  let held = ""; // rules that are not in the conversation yet
  const about = (ctx) => ({
    cwd: ctx.cwd,
    session_id: ctx.sessionManager.getSessionId(),
    transcript_path: ctx.sessionManager.getSessionFile(),
  });
  const call = (event, ctx) => ({ ...about(ctx), tool_name: event.toolName, tool_input: event.input });

  // The rules go with the next prompt, since these events can't add to the conversation.
  async function rulesIfDue(ctx) {
    const due = source;
    source = null;
    if (due) held = await contextFor("SessionStart", { ...about(ctx), source: due });
    return held;
  }
  pi.on("session_start", (event) => {
    source = ["resume", "fork"].includes(event.reason) ? event.reason : "startup";
  });
  pi.on("session_compact", () => {
    source = "compact";
  });

  // It also compacts in the middle of a turn. Until the next prompt, each request gets them.
  pi.on("context", async ({ messages }, ctx) => {
    const content = await rulesIfDue(ctx);
    if (!content) return;
    const rules = { role: "custom", customType: "lorewell", content, display: false, timestamp: 0 };
    const at = messages.findIndex((message) => message.role === "compactionSummary") + 1;
    return { messages: messages.toSpliced(at, 0, rules) };
  });

  pi.on("before_agent_start", async (event, ctx) => {
    const rules = await rulesIfDue(ctx);
    held = "";
    const recalled = await contextFor("BeforeAgent", { ...about(ctx), prompt: event.prompt });
    const content = [rules, recalled].filter(Boolean).join("\n\n");
    if (content) return { message: { customType: "lorewell", content, display: false } };
  });

  pi.on("tool_call", async (event, ctx) => {
    if (!WRITING.includes(event.toolName)) return;
    const { reason } = await hook("BeforeTool", call(event, ctx));
    if (reason) return { block: true, reason };
  });

  pi.on("tool_result", async (event, ctx) => {
    if (!RECALLING.includes(event.toolName)) return;
    const output = event.content.map((part) => part.text ?? "").join("\n");
    const tool_response = { output, exit_code: Number(event.isError) };
    const text = await contextFor("AfterTool", { ...call(event, ctx), tool_response });
    const { content, structuredContent } = event;
    if (text) return { content: [...content, { type: "text", text }], structuredContent };
  });

  pi.on("session_shutdown", async (event, ctx) => {
    if (event.reason !== "reload") await hook("SessionEnd", about(ctx));
  });
}
