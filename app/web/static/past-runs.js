// The list of past runs, and the search through all that they asked and wrote.

import { addressOf, currentRun } from "./address.js";
import { byId, h, render } from "./dom.js";
import { languageOf, locale, words } from "./language.js";
import { Refusal, post, request } from "./server.js";

const AT_A_TIME = 50;
const TYPING_MS = 150;
const DAY_MS = 86_400_000;
const filter = byId("filter");
const timeOfDay = new Intl.DateTimeFormat(locale, { hour: "numeric", minute: "2-digit" });
let runs = [];
let most = AT_A_TIME;
let latest = 0;
/** The server's reply to what is in the search box, or null while there is none. */
let search = null;
let typing = 0;

function dayOf(date) {
  const midnight = (day) => new Date(day).setHours(0, 0, 0, 0);
  const ago = Math.round((midnight(Date.now()) - midnight(date)) / DAY_MS);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return [words.today, words.yesterday][ago] ?? date.toLocaleDateString(locale, { year, month: "long", day: "numeric" });
}

const lastActive = ({ created, updated }) => new Date(updated || created);

function entry(run) {
  const { id, question, mode, state } = run;
  const found = search?.found[id];
  const href = addressOf(id) + (found ? `#${found.place}` : "");
  return h("li", { key: id },
    h("a", { href, "aria-current": id === currentRun() && "page" },
      h("span", { class: "question", lang: languageOf(question) }, question),
      found &&
        h("span", { class: "excerpt", lang: languageOf(found.pieces.join("")) },
          found.pieces.map((piece, place) => (place % 2 ? h("mark", {}, piece) : piece))),
      h("small", {},
        h("span", {}, `${words[mode]} · `, h("time", { datetime: run.updated || run.created }, timeOfDay.format(lastActive(run)))),
        state !== "done" && h("span", { "data-state": state }, words.states[state]))));
}

/** The questions are at hand, so they are searched before the server has replied. */
function matches({ id, question }) {
  if (search) return Object.hasOwn(search.found, id);
  return filter.value.toLowerCase().split(/\s+/).every((word) => question.toLowerCase().includes(word));
}

export function showRuns() {
  const matching = runs.filter(matches);
  const days = Map.groupBy(matching.slice(0, most), (run) => dayOf(lastActive(run)));
  render(byId("runs"), [...days].map(([day, own]) => [h("li", { key: day, class: "day" }, day), own.map(entry)]));
  filter.hidden = !runs.length && !filter.value;
  byId("more-runs").hidden = matching.length <= most;
  let note = "";
  if (search?.unread) note = words.stillSearching(search.unread);
  else if (!runs.length) note = words.noRuns;
  else if (!matching.length) note = search ? words.noMatch : words.searching;
  render(byId("no-runs"), search?.problem ?? note);
}

/** The server reads the runs that it does not know yet a few at a time, so it is asked until it has read all. */
async function find() {
  const query = filter.value.trim();
  let reply = null;
  try {
    if (query) reply = await (await post("/page/search", { query })).json();
  } catch (error) {
    reply = { found: {}, problem: error.message };
  }
  if (query !== filter.value.trim()) return;
  search = reply;
  showRuns();
  if (search?.unread) findSoon();
}

function findSoon() {
  clearTimeout(typing);
  typing = setTimeout(find, TYPING_MS);
}

/** Null if the server did not give them, or if they have been asked for again since. */
export async function refreshRuns() {
  const turn = ++latest;
  try {
    const listed = await (await request("/page/runs")).json();
    if (turn !== latest) return null;
    if (search && (search.problem || JSON.stringify(listed) !== JSON.stringify(runs))) findSoon();
    runs = listed;
  } catch (error) {
    if (!(error instanceof Refusal)) console.warn("The list of runs was cut short.", error);
    return null;
  }
  showRuns();
  return runs;
}

filter.oninput = () => {
  search = null;
  showRuns();
  findSoon();
};

byId("more-runs").onclick = () => {
  const first = most;
  most += AT_A_TIME;
  showRuns();
  byId("runs").querySelectorAll("a")[first].focus();
};
