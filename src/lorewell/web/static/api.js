// Calls to the server, and the addresses of the app's own views.

import { encodePath } from "./dom.js";
import { errorForApp, noticesForApp } from "./wording.js";

// A change that fails with one of these was offered by a view that is out of date.
const OVERTAKEN = [
  "already_undone",
  "branch_not_found",
  "conflict_not_found",
  "job_not_found",
  "no_plan",
  "nothing_to_reject",
  "page_not_found",
];

/** It hears `unauthorized`, `notice`, and `changed` when a view should be drawn again. */
export const events = new EventTarget();
export const announceChange = () => events.dispatchEvent(new Event("changed"));

export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export function address(base, view = "", id = "", query = {}) {
  return withQuery(
    ["#/b", encodeURIComponent(base), view, encodePath(id)].filter(Boolean).join("/"),
    query,
  );
}

/** Where in its note a hit or a passage lies. A source's page is nearer than its heading. */
export const placeOf = ({ page, heading }) => ({
  h: page ? `page=${page}` : heading?.split(" > ").pop(),
});

export function inBase(base, route = "", id = "") {
  return ["bases", encodeURIComponent(base), route, encodePath(id)].filter(Boolean).join("/");
}

export const get = (path, query) => send("GET", withQuery(path, query));

/** `version` is that which a change expects to replace, or "new". A failure has `status` and `code`. */
export async function send(method, path, body, version) {
  const headers = {};
  if (version === "new") headers["If-None-Match"] = "*";
  else if (version) headers["If-Match"] = `"${version}"`;
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, headers, body, cache: "no-store" });
  } catch {
    throw Object.assign(new Error("The server can't be reached."), {
      hint: "Check that it is running.",
    });
  }
  const reply = await response.json().catch(() => ({}));
  const { ok, status } = response;
  const notice = response.headers.get("Lorewell-Notice");
  if (notice) events.dispatchEvent(new CustomEvent("notice", { detail: notice }));
  if (ok) {
    for (const key of ["notes", "warnings"])
      if (Array.isArray(reply[key])) reply[key] = noticesForApp(reply[key]);
    return { version: response.headers.get("ETag")?.replace(/^W\/|"/g, ""), ...reply };
  }
  let details = typeof reply.error === "string" ? { message: reply.error } : reply.error;
  if (status === 401 && path !== "login") {
    events.dispatchEvent(new Event("unauthorized"));
    details = { message: "You are not logged in.", hint: "Log in, then try again." };
  }
  if (method !== "GET" && OVERTAKEN.includes(details?.code)) announceChange();
  const failure = { message: `The server answered ${status}.`, ...details, status };
  throw Object.assign(new Error(), errorForApp(failure));
}

export async function getAll(path, query) {
  let items = [];
  for (let offset = 0; offset != null;) {
    const part = await get(path, { ...query, limit: 20000, offset });
    [items, offset] = [items.concat(part.items), part.next_offset];
  }
  return items;
}
