// A report's or an answer's tree as elements.

import { clock } from "./amounts.js";
import { mark, sourceLine } from "./citation.js";
import { h, mathml } from "./dom.js";
import { words } from "./language.js";
import { link } from "./links.js";

const TAGS = {
  paragraph: "p",
  blockquote: "blockquote",
  bullet_list: "ul",
  list_item: "li",
  tr: "tr",
  em: "em",
  strong: "strong",
  hardbreak: "br",
  hr: "hr",
};

export const plain = (node) => (node.text ?? "") + node.children.map(plain).join("");

/** Where in its source the quotes stand, and whether they were recognised in a scan or in speech. */
export function places(quotes = []) {
  const sorted = (name) => [...new Set(quotes.map((quote) => quote[name] ?? null))].filter((each) => each !== null).sort((a, b) => a - b);
  const pages = sorted("page");
  const parts = [
    pages.length > 0 && words.page(pages.join(", ")),
    [...new Set(sorted("time").map(clock))].join(", "),
    quotes.some(({ recognised }) => recognised) && words.recognised,
  ].filter(Boolean);
  return parts.length > 0 && h("small", { class: "places" }, parts.join(" · "));
}

/** A text that grows keeps its blocks' elements, and so a selection in it. */
export const growingProse = (body) => prose(body, []).map((block) => ({ ...block, key: undefined }));

export function prose(body, sources, chinese) {
  function describe(node) {
    const children = node.children.flatMap((child, place) => {
      const described = describe(child);
      // A mark stays on the line of the word before it.
      const beforeMark = child.kind === "text" && node.children[place + 1]?.kind === "citation";
      return beforeMark ? described.trimEnd() : described;
    });
    if (node.math) return mathml(node.math);
    switch (node.kind) {
      case "text":
        return node.text ?? "";
      case "citation":
        return h("span", { class: "cited" },
          mark(sources.find(({ id }) => id === node.number), node.quotes, chinese) ?? `[${node.number}]`);
      case "flagged":
        return h("mark", { class: node.verdict }, children);
      case "flag":
        return h("span", { class: `flag ${node.verdict}` }, " ", h("b", {}, node.text), node.reason && ` (${node.reason})`);
      case "notice":
        return h("p", { class: "caution", role: "note" }, children);
      case "note":
        return h("p", { class: "footnote" }, children);
      case "chart":
        return h("figure", { tabindex: 0 }, h("img", { src: node.url, alt: node.text }));
      case "sources":
        return h("ul", { class: "sources" },
          sources.map((source) => h("li", {}, h("span", { class: "number" }, `${source.id}`), sourceLine(source, chinese), places(source.places))));
      case "link":
        return link(node.url ?? "", children);
      case "math_inline":
      case "code_inline":
        return h("code", {}, node.text);
      case "math_block":
      case "fence":
        return h("pre", { tabindex: 0 }, h("code", {}, node.text));
      case "heading":
        return h(`h${Math.min(node.number + 1, 6)}`, {}, children);
      case "ordered_list":
        return h("ol", { start: node.number ?? 0 }, children);
      case "table":
        return h("div", { class: "table", tabindex: 0 }, h("table", {}, children));
      case "th":
      case "td":
        return h(node.kind, { class: node.align }, children);
      default:
        return h(TAGS[node.kind] ?? "span", {}, children);
    }
  }
  // A block is known by its text, and keeps its elements when another is put in above.
  return body.map((block) => ({ ...describe(block), key: plain(block) }));
}
