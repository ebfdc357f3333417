// Exchanging a token for a cookie.

import { announceChange, send } from "./api.js";
import { explained, field } from "./dialogs.js";
import { fill, h, icon } from "./dom.js";
import { forgetTab } from "./place.js";

export function showLogin() {
  if (document.querySelector(".login")) return;
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const problem = h("p.problem", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await send("POST", "login", { token: token.value });
      dialog.close();
      announceChange();
    } catch (error) {
      fill(problem, explained(error));
    }
  }
  const form = h(
    "form.login",
    { onsubmit },
    h("h1.brand", icon("logo"), "Lorewell"),
    h(
      "p.muted",
      "This server needs a token. Its owner makes one with ",
      h("code", "lorewell token add"),
      ".",
    ),
    field("Token", token),
    problem,
    h("button.primary", "Log in"),
  );
  // It covers the app and reloads nothing, so that text being written outlives a revoked token.
  const dialog = h("dialog.gate", { "aria-label": "Log in", onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

export async function logOut() {
  await send("POST", "logout");
  forgetTab();
  location.reload();
}
