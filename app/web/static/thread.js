// A run's report, its questions and answers, and what is being written.

import { mark, sourceLine } from "./citation.js";
import { h, remembered } from "./dom.js";
import { copyAndExport } from "./exporting.js";
import { languageOf, words } from "./language.js";
import { translated } from "./messages.js";
import { growingProse, places, plain, prose } from "./prose.js";
import { changesOf, remarksOf, shownReport, versionBar, withEditButtons } from "./steer.js";

const LONG_ANSWER = 120;

const report = remembered(({ body, sources, language }, chinese) =>
  h("article", { id: "report-text", class: "prose report", lang: language }, withEditButtons(body, prose(body, sources, chinese))));

function answerClass(text) {
  if (text.includes("\n")) return "answer code";
  return text.length > LONG_ANSWER ? "answer long" : "answer";
}

const answer = remembered(({ text, headline, headlineSources, body, sources }, chinese, language) => [
  h("div", { class: "prose", lang: language },
    headline.length > 0 &&
      h("p", { class: "headline" },
        h("span", { class: answerClass(text) }, prose([{ kind: "span", children: headline }], [], chinese)),
        sources.filter(({ id }) => headlineSources.includes(id)).map((source) => h("span", { class: "cited" }, mark(source, source.quotes, chinese)))),
    prose(body, sources, chinese)),
  sources.length > 0 &&
    h("ul", { class: "sources", "aria-label": words.sources },
      sources.map((source) => h("li", {}, mark(source, source.quotes, chinese), sourceLine(source, chinese), places(source.quotes)))),
]);

function exchange({ question, outcome, changed, answer: given }, place, view) {
  const { chinese } = view;
  const remarks = remarksOf(view, place);
  const language = languageOf(question, chinese);
  // A follow-up that was stored without its changes can only say that there were some.
  const advice = !(outcome === "revised" && changed) && words.outcomes[outcome];
  if (!place && !given && !advice && !remarks) return null;
  return h("section", { key: place, id: `exchange-${place}`, class: "exchange" },
    place > 0 && h("h2", { class: "asked", lang: language }, question),
    remarks,
    given && answer(given, chinese, language),
    outcome === "answered" && copyAndExport(place),
    changed && h("p", { class: "quiet", lang: languageOf(changed, chinese) }, changed),
    changesOf(view, place),
    advice && h("p", { class: "quiet" }, advice));
}

function doing({ trace, mode, writing, report: written, exchanges }) {
  const action = trace.findLast((row) => row.kind === "action" && !row.done);
  if (mode === "report" && !trace.length && !written && exchanges.length === 1) return words.planning;
  if (writing.length) return words.writing;
  if (!action) return words.thinking;
  return [words.actions[action.name] ?? action.name, action.text].filter(Boolean).join(" · ");
}

function progress(view) {
  return h("div", { class: "progress" },
    h("p", { "data-state": "running" }, doing(view)),
    h("p", { class: "notice", role: "status" }, translated(view.notice)),
    view.writing.length > 0 &&
      h("div", { class: "prose writing", lang: languageOf(plain(view.writing[0]), view.chinese) }, growingProse(view.writing)));
}

export function thread(view) {
  const exchanges = view.exchanges.map((each, place) => exchange(each, place, view));
  // The report stands after the question that first led to it. Until then, that is the latest.
  const reportAt = view.exchanges.findIndex(({ outcome }) => ["reported", "open"].includes(outcome)) + 1;
  exchanges.splice(reportAt, 0, view.report && [versionBar(view), report(shownReport(view), view.chinese), view.state !== "running" && copyAndExport(null)]);
  return [exchanges, view.state === "running" && progress(view)];
}
