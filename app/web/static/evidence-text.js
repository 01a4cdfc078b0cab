// A window of the text that was read, with the quote marked.

import { h } from "./dom.js";
import { say } from "./evidence-language.js";
import { languageOf, words } from "./language.js";

const FIGURE = /^[-−–+($€£¥ ]*\d[\d,. ]*[%) ]*$/;
const LONG_CELL = 30;
const unseen = (text) => h("span", { class: "unseen" }, text);

/** `widen` asks for another stretch of the text, and `seek` plays a recording from a second, if there is one. */
export function textView({ blocks, earlier, later }, { chinese, widen, seek }) {
  const pieces = blocks.flatMap((block) =>
    block.kind === "table" ? [...block.header, ...block.rows.map(({ cells }) => cells)].flat() : [block.parts ?? []]);
  const quoted = pieces.filter((parts) => parts[1]);

  // Screen readers say nothing of a <mark> by themselves.
  function marked(parts) {
    const [before, quote, after] = parts;
    return [
      before,
      parts === quoted[0] && unseen(say.quoteBegins),
      quote && h("mark", {}, quote),
      parts === quoted.at(-1) && unseen(say.quoteEnds),
      after,
    ];
  }

  function table(key, { header, rows }) {
    const isFigures = (column) => 2 * rows.filter(({ cells }) => FIGURE.test(cells[column]?.join(""))).length > rows.length;
    const figures = (header[0] ?? rows[0]?.cells ?? []).map((_, column) => isFigures(column));
    return h("table", { key },
      h("thead", {}, header.map((cells, place) => row(cells, "th", place, figures))),
      h("tbody", {}, rows.map(({ at, cells }) => row(cells, "td", at, figures))));
  }

  function row(cells, tag, key, figures) {
    return h("tr", { key, class: cells.some((parts) => parts[1]) && "quoted" },
      cells.map((parts, column) => h(tag, { class: figures[column] && "right", "data-long": parts.join("").length > LONG_CELL }, marked(parts))));
  }

  function time({ time: second, clock }) {
    if (!seek) return h("span", { class: "time" }, clock);
    return h("button", { class: "time plain", "aria-label": say.playFrom(clock), onclick: () => seek(second) }, clock);
  }

  function describe(block) {
    const key = `${block.kind} ${block.at}`;
    switch (block.kind) {
      case "page":
        return h("p", { key, class: "page-break" }, words.page(block.at));
      case "heading":
        return h("h3", { key }, marked(block.parts));
      case "table":
        return table(key, block);
      default:
        return h("p", { key, class: [block.follows && "follows", block.clock && "timed"].filter(Boolean).join(" ") },
          block.clock && time(block),
          h("span", {}, marked(block.parts)));
    }
  }

  const sample = (quoted.length ? quoted : pieces).flat().join(" ");
  return h("div", { class: "read" },
    earlier && h("button", { key: "earlier", class: "more", onclick: () => widen(earlier) }, say.earlier),
    h("div", { lang: languageOf(sample, chinese) }, blocks.map(describe)),
    later && h("button", { key: "later", class: "more", onclick: () => widen(later) }, say.later));
}
