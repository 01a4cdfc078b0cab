// The thoughts, searches and pages beside the result.

import { byId, h, remembered, render } from "./dom.js";
import { languageOf, words } from "./language.js";
import { link, place } from "./links.js";
import { translated } from "./messages.js";
import { costOf } from "./meter.js";
import { growingProse } from "./prose.js";
import { isBusy } from "./watch.js";

const NEAR_END = 48;
const LONG_NOTE = 240;
const WHOLE_CORPUS = ".";
const pane = byId("activity");

function shown({ title, url, path, pages, times, recognised, output, source }, chinese) {
  if (output !== undefined) return h("pre", {}, h("small", {}, words.output), h("samp", {}, output));
  if (path === WHOLE_CORPUS) return h("span", {}, words.listOfDocuments);
  const name = title || path || url;
  const where = [path || place(url), pages && words.page(pages), times, recognised && words.recognised];
  return link(url,
    source && h("span", { class: "source-number", "data-number": source, title: words.sourceNumber(source) }),
    h("span", { lang: languageOf(name, chinese) }, name),
    h("small", {}, where.filter(Boolean).join(" · ")));
}

/** A long note is for the model, such as a list of further results. */
function note(text, said) {
  if (text.length <= LONG_NOTE) return said("p", text, { class: "note" });
  return h("details", { class: "long-note" }, h("summary", {}, words.toldTheModel), said("p", text, { class: "note" }));
}

const row = remembered((data, chinese) => {
  const said = (tag, text, attributes) => text && h(tag, { lang: languageOf(text, chinese), ...attributes }, text);
  switch (data.kind) {
    case "plan":
      return h("li", { class: "action" },
        h("p", {}, h("b", {}, words.plan)),
        h("ol", { class: "planned" }, data.sections.map((section) => said("li", section))));
    case "action":
      return h("li", { class: data.done ? "action" : "action open" },
        h("p", {}, h("b", {}, words.actions[data.name] ?? data.name), data.text !== WHOLE_CORPUS && said("span", data.text)),
        Object.entries(data.details).map(([name, text]) => said("p", words.details[name](text), { class: "note" })),
        data.code && h("pre", {}, h("code", {}, data.code)),
        data.explored?.length > 0 &&
          h("details", { class: "explorer", open: true },
            h("summary", {}, words.explorer),
            h("ol", { class: "trace" }, data.explored.map((inner) => row(inner, chinese)))),
        data.pages?.length > 0 &&
          h("ul", { class: "pages" }, data.pages.map((page) => h("li", {}, shown(page, chinese)))),
        note(translated(data.note ?? ""), said));
    case "thought":
      return h("li", { class: "thought", lang: languageOf(data.text, chinese) }, growingProse(data.body));
    default:
      return h("li", { class: data.kind }, said("p", data.kind === "fault" ? translated(data.text) : data.text));
  }
});

export function showActivity(view, first) {
  const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < NEAR_END;
  const selection = getSelection();
  const inUse = (!selection.isCollapsed && pane.contains(selection.anchorNode)) || pane.querySelector(":focus-visible");
  const { model_calls: calls, prompt_tokens: read, completion_tokens: written } = view.usage;
  const warnings = view.warnings.filter((warning) => !(view.error && warning.includes(view.error)));
  render(byId("trace"), view.trace.map((data) => row(data, view.chinese)));
  render(byId("activity-end"),
    warnings.map((warning) => h("p", { class: "warning" }, translated(warning))),
    !view.trace.length && h("p", { class: "quiet" }, words.noActivity),
    calls > 0 && h("small", {}, [words.usage(calls, read + written), costOf(view.usage)].filter(Boolean).join(" · ")));
  if (isBusy(view) && (first || (atEnd && !inUse))) pane.scrollTop = pane.scrollHeight;
}

export function clearActivity() {
  render(byId("trace"));
  render(byId("activity-end"));
}
