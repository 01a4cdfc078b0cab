// A report's versions: showing an earlier one, going back to it, and what each one changed.

import { byId, h } from "./dom.js";
import { attempt } from "./forms.js";
import { languageOf } from "./language.js";
import { Refusal, post, request, runPath } from "./server.js";
import { redraw, reload, say } from "./steer-shared.js";
import { isBusy } from "./watch.js";

const TAGS = { added: "ins", removed: "del" };
/** Of the words that stayed, this many characters are shown on each side of a change. */
const CONTEXT_CHARS = 160;
/** The earlier version that is shown, if any. It is given up when the run has another version. */
let earlier = null;
let wanted = 0;
/** By their address: the differences, or else the reason why they did not come. */
const loaded = new Map();

const fetchJson = async (path) => (await request(path)).json();

function earlierIn({ id, steering }) {
  if (earlier && (earlier.id !== id || earlier.count !== steering.versions.length)) earlier = null;
  return earlier;
}

export const shownReport = (view) => earlierIn(view)?.report ?? view.report;

async function showVersion({ id, steering }, number) {
  const count = steering.versions.length;
  wanted = number;
  try {
    const report = number < count && (await fetchJson(runPath(id, `/versions/${number}`)));
    if (wanted !== number) return;
    earlier = report ? { id, count, number, report } : null;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    byId("run-problem").textContent = error.message;
    byId("version").value = earlier?.number ?? count;
  }
  redraw();
}

export function versionBar(view) {
  const { versions } = view.steering;
  if (versions.length < 2) return null;
  const old = earlierIn(view);
  const number = old?.number ?? versions.length;
  const option = ({ request: asked }, place) =>
    h("option", { value: place + 1, ".selected": place + 1 === number },
      [place + 1, place + 1 === versions.length && say.latest, place ? asked : say.firstVersion].filter(Boolean).join(" · "));
  const showLatest = () => showVersion(view, versions.length).then(() => byId("version").focus());
  const restore = ({ currentTarget }) =>
    attempt(currentTarget, byId("run-problem"), async () => {
      await post(runPath(view.id, `/versions/${number}/restore`));
      byId("version").focus();
      reload();
    });
  return h("div", { key: "versions", class: old ? "versions earlier" : "versions" },
    h("label", {},
      h("span", {}, say.version),
      h("select", { id: "version", onchange: ({ target }) => showVersion(view, Number(target.value)) }, versions.map(option))),
    old &&
      h("div", { class: "older", role: "status" },
        h("p", {}, say.earlier(number, versions.length)),
        h("div", { class: "row" },
          !isBusy(view) && h("button", { class: "primary", onclick: restore }, say.restore),
          h("button", { onclick: showLatest }, say.showLatest))),
    changes(view, number, say.changesOf(number)));
}

/** What the question with this number changed in the report. */
export function changesOf(view, place) {
  return changes(view, view.steering.versions.findIndex(({ exchange }) => exchange === place) + 1, say.changes);
}

function changes(view, number, label) {
  const version = view.steering.versions[number - 1];
  const isGrowing = version?.exchange === view.exchanges.length - 1 && view.exchanges.at(-1).outcome === "open";
  if (number < 2 || (isGrowing && isBusy(view))) return null;
  const path = runPath(view.id, `/versions/${number}/changes`);
  // It is fetched at each opening, since a follow-up that was stopped and resumed has added to its version.
  async function load({ target }) {
    if (!target.open) return;
    loaded.set(path, await fetchJson(path).catch((error) => error.message));
    redraw();
  }
  return h("details", { key: path, class: "changes", ontoggle: load }, h("summary", {}, label), differences(loaded.get(path), view.chinese));
}

function differences(found, chinese) {
  if (!found) return h("p", { class: "quiet" }, say.loading);
  if (typeof found === "string") return h("p", { class: "problem", role: "alert" }, found);
  if (!found.length) return h("p", { class: "quiet" }, say.sameWords);
  return found.map(({ kind, heading, blocks }) => {
    const stretches = [...heading, ...blocks.flatMap(({ words, rows }) => words ?? rows.flat(2))];
    return h("section", { lang: languageOf(stretches.map(([, words]) => words).join(" "), chinese) },
      h("p", { class: "changed" }, h("b", {}, heading.map(stretch)), h("small", {}, say.kinds[kind])),
      blocks.map(block));
  });
}

function block({ words, rows }) {
  if (words) return h("p", { class: "words" }, words.map(shortened).map(stretch));
  const row = (cells, place) => h("tr", {}, cells.map((cell) => h(place ? "td" : "th", {}, cell.map(stretch))));
  return h("div", { class: "table", tabindex: 0 }, h("table", {}, rows.map(row)));
}

function stretch([kind, words]) {
  return TAGS[kind] ? h(TAGS[kind], {}, words) : words;
}

function shortened([kind, words], place, all) {
  const characters = [...words];
  if (all.length === 1 && kind === "same" && characters.length > CONTEXT_CHARS) return [kind, "…"];
  if (kind !== "same" || characters.length < 3 * CONTEXT_CHARS) return [kind, words];
  // No word of a language with spaces is cut in half.
  const start = place > 0 ? characters.slice(0, CONTEXT_CHARS).join("").replace(/ \S{0,30}$/, "") : "";
  const end = place < all.length - 1 ? characters.slice(-CONTEXT_CHARS).join("").replace(/^\S{0,30} /, "") : "";
  return [kind, `${start} … ${end}`];
}
