// The server words its errors and notices for the shell and for agents. These are the app's words.

import { localTime } from "./dom.js";

const NOW_SHOWN = "The view now shows what is there.";
// What to do next, by an error's code, where the server's advice is no use here.
const HINTS = {
  already_undone: "",
  branch_not_found: NOW_SHOWN,
  conflict_not_found: "It has been settled, or one side was rewritten.",
  http: "Reload the app, and try again.",
  invalid_arguments: "Check what you entered.",
  job_not_found: NOW_SHOWN,
  job_running: "Follow it or cancel it under Jobs.",
  no_local_models: "The server's owner can install it, or choose a model that is served.",
  no_plan: NOW_SHOWN,
  no_remote: "Its owner can connect one from the command line.",
  nothing_to_reject: "What main already has can be undone under History.",
  op_not_found: "Choose an op or a day under History.",
  page_exists: "Edit that page instead.",
  partly_applied: "Start the job again for the rest, or undo the run under History.",
  plan_outdated: "Discard it, and start the job again.",
  remote_rewritten: "Find out why. The base's owner can then sync from the command line.",
  wrong_origin: "Open the app at the server's own address.",
};
// And by its status, when none of that advice is left.
const LAST_RESORTS = {
  400: "Check what you entered.",
  403: "Ask the base's owner.",
  409: "Reload to see what is there now.",
  424: "The server's owner can put it right from the command line.",
};
const FLAG_OR_ROUTE = /(?<![\w-])--[a-z]|(?<![\w/.])\/(api\/|docs\b)|Authorization:/;
// A tool or an argument, such as `history` or `jobs show`. A whole command is worth showing.
const BARE_NAME = /(?<!as in )`[a-z_][a-z_-]*( [^`]*)?`(?! extra| program)/;
const SEE_TOOL = /: see `\w+`(?=\. ?$)/;
const COMMAND = /`(lorewell|git) | pip install /;
// Quoted words are somebody's own, and are never judged, split or reworded.
const QUOTED = String.raw`"[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)`;
const CLAUSE = new RegExp(String.raw`(?:${QUOTED}|\x60[^\x60]*\x60|[^])+?(?:[.;] |$)`, "g");
const MOMENT = String.raw`\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)`;
// Agents are asked to name their sources. A person's own page needs none.
const FOR_AGENTS = /^The page has no `sources:`/;

function withLocalTimes(text) {
  const pattern = new RegExp(`${QUOTED}|(${MOMENT})`, "g");
  return text.replace(pattern, (whole, moment) => (moment ? localTime(moment) : whole));
}

/** A text without the clauses that are no use here. With `hasCause`, it opens with what happened. */
function usable(text, hasCause) {
  const clauses = text.match(CLAUSE) ?? [];
  const isKept = clauses.map((clause, number) => {
    const ours = clause.replace(new RegExp(QUOTED, "g"), "").replace(SEE_TOOL, "");
    if (FLAG_OR_ROUTE.test(ours)) return false;
    const isCause = hasCause && number === 0 && !ours.startsWith("`");
    return isCause || COMMAND.test(ours) || !BARE_NAME.test(ours);
  });
  // Beside one that is left out, a clause becomes a sentence.
  const mended = clauses.map((clause, number) => {
    if (!isKept[number]) return "";
    if (isKept[number - 1] === false) clause = clause[0].toUpperCase() + clause.slice(1);
    if (isKept[number + 1] === false) clause = clause.replace(/; $/, ". ");
    return clause.replace(SEE_TOOL, "");
  });
  return withLocalTimes(mended.join("").trim());
}

/** A notice, a warning or a finding. */
export const forApp = (text) => usable(text, true);

export function noticesForApp(notices) {
  return notices
    .filter((each) => !FOR_AGENTS.test(each))
    .map((each) => (typeof each === "string" ? forApp(each) : each))
    .filter(Boolean);
}

/** An error with its `message` and `hint` as the app shows them. */
export function errorForApp(error) {
  const { status, code, message, hint } = error;
  // The server's words for this are about versions, which the app never shows.
  if (status === 412 || code === "stale_version") {
    const advice = "Reload to see it, then try again.";
    return { ...error, message: "Someone else changed this meanwhile.", hint: advice };
  }
  const advice = hint && (usable(hint, false) || LAST_RESORTS[status] || "");
  const short = withLocalTimes(message).replace(/\b([0-9a-f]{8})[0-9a-f]{32}\b/g, "$1");
  return { ...error, message: short, hint: HINTS[code] ?? advice };
}
