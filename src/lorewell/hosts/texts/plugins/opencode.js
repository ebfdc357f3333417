import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const WRITING = ["write", "edit", "multiedit", "patch", "apply_patch"];
const RECALLING = ["read", "bash", ...WRITING];

export const Lorewell = async ({ client, directory }) => {
  const rules = new Map();
  const talks = new Map();
  const about = (id) => ({ cwd: directory, session_id: id });
  const call = (input, args) => ({ ...about(input.sessionID), tool_name: input.tool, tool_input: args });

  // OpenCode keeps conversations in a database, so the hook is lent a file of one.
  async function withTranscript(name, event, talk) {
    const folder = await mkdtemp(join(tmpdir(), "lorewell-"));
    try {
      const transcript_path = join(folder, `${event.session_id}.json`);
      await writeFile(transcript_path, JSON.stringify(talk));
      return await contextFor(name, { ...event, transcript_path, transcript_is_lent: true });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  async function talkOf(id, query) {
    const info = await client.session.get({ path: { id } });
    const messages = await client.session.messages({ path: { id }, query });
    return { info: info.data ?? { id }, messages: messages.data ?? [] };
  }
  // It has no event for a conversation's end, so that is when another starts, or it exits.
  async function endTalks() {
    for (const [id, talk] of [...talks]) {
      talks.delete(id);
      await withTranscript("SessionEnd", about(id), await talk);
    }
  }
  const start = (id, source) => rules.set(id, contextFor("SessionStart", { ...about(id), source }));
  const quietly = (work) => (...given) => work(...given).catch(() => {});

  return {
    dispose: quietly(endTalks),
    event: quietly(async ({ event: { type, properties } }) => {
      if (type === "session.compacted") start(properties.sessionID, "compact");
      if (type === "session.created" && !properties.info.parentID) await endTalks();
      if (type === "session.idle") {
        const talk = talkOf(properties.sessionID);
        talks.set(properties.sessionID, talk);
        if ((await talk).info.parentID) talks.delete(properties.sessionID);
      }
    }),

    "chat.message": quietly(async ({ sessionID }, { message, parts }) => {
      const talk = await talkOf(sessionID, { limit: 20 });
      if (!rules.has(sessionID)) start(sessionID, talk.messages.length ? "resume" : "startup");
      await rules.get(sessionID);
      const said = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = said.map((part) => part.text).join("\n");
      const text = await withTranscript("BeforeAgent", { ...about(sessionID), prompt }, talk);
      if (!text) return;
      const id = `${parts.at(-1).id}l`; // parts are ordered by id
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }),

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = await rules.get(sessionID);
      // Some providers refuse a second system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
    },

    "tool.execute.before": async (input, { args }) => {
      if (!WRITING.includes(input.tool)) return;
      const { reason } = await hook("BeforeTool", call(input, args));
      if (reason) throw new Error(reason);
    },

    "tool.execute.after": async (input, result) => {
      if (!RECALLING.includes(input.tool)) return;
      const tool_response = { output: result.output, exit_code: result.metadata?.exit };
      const text = await contextFor("AfterTool", { ...call(input, input.args), tool_response });
      if (text) result.output += `\n\n${text}`;
    },
  };
};
