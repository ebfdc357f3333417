// The app's entry: who is here, which view an address means, and when to draw it again.

import { agentFileView, agentsView, knowledgeView } from "./agents.js";
import { address, events, get, inBase } from "./api.js";
import { askView } from "./ask.js";
import { baseView, welcomeView } from "./bases.js";
import { empty, h, recall, remember } from "./dom.js";
import { factsView } from "./facts.js";
import { givenView } from "./given.js";
import { graphView } from "./graph-view.js";
import { historyView } from "./history.js";
import { jobsView } from "./jobs.js";
import { showLogin } from "./login.js";
import { editView, pageView } from "./pages.js";
import { reviewView } from "./review.js";
import { openSearch } from "./search.js";
import { mountShell, startRouter } from "./shell.js";
import { forgetListings, listing, sidebar } from "./sidebar.js";
import { acceptDrops, uploadSources } from "./upload.js";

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
  const usual = bases.items.find((place) => place.name === recall("base")) ?? bases.items[0];
  const base = { b: name, agents: name && `agent:${name}` }[section] ?? usual?.name;
  const asOf = route.query.get("as_of");
  const addressOf = (id, query) => address(base, "page", id, { ...query, as_of: asOf });
  const agent = base?.startsWith("agent:") ? base.slice("agent:".length) : null;
  const mayWrite = me.may_write && !asOf;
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
  if (bases.items.some((place) => place.name === base)) remember("base", base);
  drawSidebar(route);
  if (section === "jobs") return jobsView(route);
  if (section === "given") return givenView(route);
  if (section === "agents" && !name) return agentsView(route);
  if (section === "agents" && view) return agentFileView(route);
  if (!base) return welcomeView(route);
  if (agent && !view) return knowledgeView(route);
  if (!Object.hasOwn(BASE_VIEWS, view))
    return h("div.view", empty("There is nothing at this address."));
  if (mayWrite && !agent)
    acceptDrops(`Drop to add to ${base}`, (files) => uploadSources(base, files), route.signal);
  return [asOf && pastBanner(route, view), await BASE_VIEWS[view](route)];
}

function pastBanner({ base, id, asOf }, view) {
  const when = /^[0-9a-f]{12,}$/.test(asOf) ? `op ${asOf.slice(0, 8)}` : asOf;
  return h(
    "div.past",
    `This is ${base} as of ${when}.`,
    h("a", { href: address(base, view, id) }, "Back to the present"),
  );
}

events.addEventListener("unauthorized", showLogin);
const redraw = startRouter(main, "Lorewell", viewFor);
events.addEventListener("changed", () => {
  forgetListings();
  // A new editor would move the caret under the typist's fingers.
  if (main.querySelector(".editor") && main.ariaBusy !== "true") drawSidebar(current);
  else redraw();
});
