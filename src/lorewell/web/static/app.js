// The app's entry: who is here, which view an address means, and when to draw it again.

import { agentFileView, agentsView, knowledgeView } from "./agents.js";
import { address, announceChange, events, get, inBase } from "./api.js";
import { askView } from "./ask.js";
import { baseView, welcomeView } from "./bases.js";
import { button, toast } from "./dialogs.js";
import { empty, h, recall, remember } from "./dom.js";
import { draftsInBase } from "./draft-notices.js";
import { factsView } from "./facts.js";
import { givenView } from "./given.js";
import { graphView } from "./graph-view.js";
import { historyView } from "./history.js";
import { jobsView } from "./jobs.js";
import { showLogin } from "./login.js";
import { editView, pageView } from "./pages.js";
import { pastBanner, pastIn } from "./past.js";
import { reviewView } from "./review.js";
import { openSearch } from "./search.js";
import { mountShell, startRouter } from "./shell.js";
import { forgetListings, listing, sidebar } from "./sidebar.js";
import { acceptDrops, refuseDrops, uploadSources } from "./upload.js";

const BASE_VIEWS = {
  "": baseView,
  page: pageView,
  edit: editView,
  history: historyView,
  review: reviewView,
  facts: factsView,
  ask: askView,
  graph: async (route) =>
    graphView(
      await get(inBase(route.base, "graph"), { as_of: route.asOf }),
      route.addressOf,
      route,
    ),
};

let current = {};
const { side, main } = mountShell("Lorewell", () => current.base && openSearch(current));
const drawSidebar = sidebar(side);

async function viewFor(route) {
  const [me, bases] = await Promise.all([listing("me"), listing("bases")]);
  const [section, name, view = "", ...rest] = route.parts;
  const last = bases.items.find((place) => place.name === recall("base"));
  const usual = last ?? bases.items.find((place) => place.attached) ?? bases.items[0];
  const own = me.agents[0] && `agent:${me.agents[0]}`;
  const base = { b: name, agents: name && `agent:${name}` }[section] ?? usual?.name ?? own;
  const asOf = pastIn(route.query);
  const addressOf = (id, query) => address(base, "page", id, { ...query, as_of: asOf });
  const agent = base?.startsWith("agent:") ? base.slice("agent:".length) : null;
  const mayWrite = me.may_write && !asOf && (!agent || me.is_owner || me.agents.includes(agent));
  Object.assign(route, {
    me,
    bases: bases.items,
    base,
    agent,
    id: rest.join("/"),
    asOf,
    addressOf,
    mayWrite,
  });
  if (route.signal.aborted) return null;
  current = route;
  document.body.classList.toggle("in-base", Boolean(base));
  if (bases.items.some((place) => place.name === base)) remember("base", base);
  drawSidebar(route);
  refuseDrops();
  if (section === "jobs") return jobsView(route);
  if (section === "given") return givenView(route);
  if (section === "agents" && !name) return agentsView(route);
  if (section === "agents" && view) return agentFileView(route);
  if (!base) return welcomeView(route);
  if (agent && !view) return knowledgeView(route);
  if (!Object.hasOwn(BASE_VIEWS, view))
    return h("div.view", empty("There is nothing at this address."));
  if (mayWrite && !agent)
    acceptDrops(`Drop to add to ${base}`, (files) => uploadSources(base, files));
  return BASE_VIEWS[view](route);
}

/** A view under the banner of the past, or else why it can't be shown, and a way on. */
async function framedView(route) {
  const view = await viewFor(route).catch((error) => failureView(route, error));
  return [route.asOf && pastBanner(route), view];
}

function failureView(route, { status, code, message, hint }) {
  if (status === 401)
    return h("div.view", empty(message, button("Enter a token", showLogin, ".primary")));
  if (route.agent && code === "base_not_found")
    [message, hint] = [`${route.agent} has no files yet.`, null];
  const ways = [button("Try again", announceChange), h("a.button", { href: "#/" }, "Home")];
  return h(
    "div.view",
    empty(message, hint, h("span.ways", ways)),
    code === "base_not_found" && draftsInBase(route),
  );
}

events.addEventListener("unauthorized", showLogin);
events.addEventListener("notice", ({ detail }) => {
  const text = decodeURIComponent(detail);
  // A view makes several calls, and each may bring the same notice.
  if (!document.querySelector(".toasts")?.textContent.includes(text))
    toast(text, { isError: true });
});
const redraw = startRouter(main, "Lorewell", framedView);
events.addEventListener("changed", () => {
  forgetListings();
  // A new editor would move the caret under the typist's fingers.
  if (main.querySelector(".editor") && main.ariaBusy !== "true") drawSidebar(current);
  else redraw();
});
