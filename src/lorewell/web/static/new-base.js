// The dialog that makes a base.

import { address, announceChange, get, send } from "./api.js";
import { ask, choice, choose, field } from "./dialogs.js";
import { h } from "./dom.js";

export function askForBase() {
  ask({
    title: "New base",
    verb: "Create",
    body: [
      field("Name", h("input", { name: "name", required: true, autocomplete: "off" })),
      field("Topic", h("input", { name: "topic", placeholder: "Optional" })),
      field(
        "Scope",
        choice("scope", {
          user: "User: for all your projects",
          project: "Project: kept in this one",
        }),
      ),
    ],
    async submit({ name, topic, scope }) {
      if (!(await isNameAgreed(name.trim(), scope))) throw new Error("Choose another name.");
      const made = await send("POST", "bases", {
        name: name.trim(),
        topic,
        project: scope === "project",
      });
      location.hash = address(made.name);
      announceChange();
    },
  });
}

/** Whether the name is free, or the person accepts that one base will hide the other. */
async function isNameAgreed(name, scope) {
  const { scopes } = await get("namesakes", { name });
  if (scopes.includes(scope)) throw new Error(`There is a base named ${name} already.`);
  if (!scopes.length) return true;
  const outcome =
    scope === "project"
      ? `You have a user base named ${name}. In this project the new base will hide it`
      : `This project has a base named ${name}. Here it will hide the new base`;
  const text = `${outcome}, from you and from agents. Nothing is deleted.`;
  return Boolean(await choose(`Two bases named ${name}`, text, ["Create anyway"]));
}
