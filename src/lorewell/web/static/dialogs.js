// Questions, passing messages, and buttons that report their own failure.

import { fill, h } from "./dom.js";
import { errorForApp } from "./wording.js";

/** An error as one text. It may be one that came inside a reply, as a job's does. */
export function explained(error) {
  const { message, hint } = error instanceof Error ? error : errorForApp(error);
  return [message, hint].filter(Boolean).join(" ");
}

export function toast(text, { isError = false, action } = {}) {
  const shelf = document.querySelector(".toasts") ?? document.body.appendChild(h("div.toasts"));
  const onclick = () => message.remove();
  const message = h(
    "div.toast",
    { role: isError ? "alert" : "status", onclick },
    h("span", text),
    action,
  );
  shelf.append(message);
  setTimeout(onclick, isError || action ? 12000 : 4000);
}

/** `style` is a list of classes, such as ".primary". */
export function button(label, work, style = "") {
  const element = h(`button${style}`, { type: "button" }, label);
  element.addEventListener("click", async () => {
    element.disabled = true;
    try {
      await work();
    } catch (error) {
      toast(explained(error), { isError: true });
    }
    element.disabled = false;
  });
  return element;
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

export function choice(name, options) {
  return h(
    "select",
    { name },
    Object.entries(options).map(([value, label]) => h("option", { value }, label)),
  );
}

/**
 * A form in a dialog. It stays open, showing the reason, until `submit(values)` succeeds.
 * The promise that it returns is kept when it closes.
 */
export function ask({ title, body, verb, isDangerous = false, submit }) {
  const problem = h("p.problem", { role: "alert" });
  const confirm = h(`button.${isDangerous ? "danger" : "primary"}`, verb);
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      if (dialog.open) fill(problem, explained(error));
      else toast(explained(error), { isError: true });
    }
    confirm.disabled = false;
  }
  const form = h(
    "form",
    { onsubmit },
    h("h2", title),
    body,
    problem,
    h("div.actions", cancel, confirm),
  );
  const dialog = h(
    "dialog.question",
    { "aria-label": title, onclose: () => dialog.remove() },
    form,
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((closed) => dialog.addEventListener("close", () => closed()));
}

/** Ask which of `labels` it is to be. Gives that label, or "" for Cancel and Esc. */
export function choose(title, text, labels) {
  const answer = (label, value = label) =>
    h("button", { type: "button", onclick: () => dialog.close(value) }, label);
  const answers = [answer("Cancel", ""), labels.map((label) => answer(label))];
  const dialog = h(
    "dialog.question",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("form", h("h2", title), h("p", text), h("div.actions", answers)),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((chosen) =>
    dialog.addEventListener("close", () => chosen(dialog.returnValue)),
  );
}
