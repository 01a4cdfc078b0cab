// A citation's mark, and the panel that it opens beside the text, or over it on a narrow screen.

import { currentRun } from "./address.js";
import { byId, h, render } from "./dom.js";
import { closeSource, openSource } from "./evidence.js";
import { say } from "./evidence-language.js";
import { languageOf, words } from "./language.js";
import { isOnTheWeb, link, place } from "./links.js";
import { translated } from "./messages.js";
import { post, runPath } from "./server.js";

const WORST_FIRST = ["unsupported", "uncertain", "supported"];
const SIGNS = { supported: "", uncertain: "?", unsupported: "!" };
const panel = byId("citation");
const narrow = matchMedia("(width < 58rem)");
/** What has the focus back when the panel closes. */
let opener = null;
/** The citation that is open, and which of its mark's quotes. */
let cited = null;
let chosen = 0;
/** The inputs that were opened from a computation, the latest last. */
let trail = [];

export function mark(source, quotes, chinese) {
  const verdict = WORST_FIRST.find((each) => quotes.some((quote) => quote.verdict === each));
  if (!source || !verdict) return null;
  const attributes = {
    class: `mark ${verdict}`,
    "aria-label": words.mark(source.id, words.verdicts[verdict]),
    "aria-haspopup": "dialog",
    ".cited": { source, quotes, chinese },
    onclick: toggle,
  };
  return h("button", attributes, `${source.id}${SIGNS[verdict]}`);
}

export function sourceLine(source, chinese) {
  if (source.code) return computation(source, chinese);
  const title = source.title || source.path || source.url;
  return h("span", { class: "source" },
    h("span", { lang: languageOf(title, chinese) }, link(source.url, title)),
    h("small", {}, [source.path || place(source.url), source.date].filter(Boolean).join(" · ")),
    isOnTheWeb(source.url) && h("small", { class: "address" }, source.url),
    source.partial && h("small", { class: "partial" }, words.partial(translated(source.partial))));
}

function computation({ code, output, inputs }, chinese) {
  return h("details", { class: "source computation" },
    h("summary", {}, words.computation),
    h("pre", {}, h("code", {}, code)),
    output && [h("small", {}, words.output), h("pre", {}, h("samp", {}, output))],
    inputs.length > 0 && h("small", {}, words.inputs),
    inputs.map((input) =>
      h("div", { class: "input" },
        link(input.url, input.title || input.path || input.url),
        h("small", {}, [input.path || place(input.url), input.page && words.page(input.page)].filter(Boolean).join(" · ")),
        h("p", { lang: languageOf(input.text, chinese) }, input.text))));
}

function toggle({ currentTarget }) {
  if (currentTarget === opener) return closeCitation();
  open(currentTarget, 0);
  panel.focus({ preventScroll: true });
}

/** Opens a collection's file, which no citation leads to. `routes` is the address of the collection's evidence. */
export function openFile(button, routes, path) {
  if (button === opener) return closeCitation();
  show(button, { source: { url: "", title: path.split("/").at(-1), path }, quotes: [], routes });
  panel.focus({ preventScroll: true });
}

function open(button, quote) {
  chosen = quote;
  show(button, button.cited);
}

function show(button, what) {
  if (opener) opener.ariaExpanded = null;
  opener = button;
  opener.ariaExpanded = "true";
  cited = what;
  trail = [];
  if (!panel.open) keepingInPlace(opener, present);
  load();
}

function present() {
  if (narrow.matches) panel.showModal();
  else panel.open = true;
}

/** The text is set anew when the panel takes or gives back its room. */
function keepingInPlace(element, change) {
  const { top } = element.getBoundingClientRect();
  change();
  if (element.isConnected) scrollBy(0, element.getBoundingClientRect().top - top);
}

function load() {
  draw();
  const { source, quotes, chinese } = cited;
  const routes = cited.routes ?? runPath(currentRun(), "/evidence");
  async function locate() {
    if (trail.length) return trail.at(-1).path;
    const { claim, quote, page } = quotes[chosen] ?? {};
    const shown = quotes.length ? { url: source.url, claim, quote, page } : { path: source.path };
    const { key } = await (await post(routes, shown)).json();
    return `${routes}/${key}`;
  }
  openSource({ chinese, locate, openInput: (input, path) => follow([...trail, { source: input, path }]) });
}

function follow(inputs) {
  trail = inputs;
  load();
  panel.focus({ preventScroll: true });
}

export function closeCitation() {
  if (!opener) return;
  const hadFocus = panel.contains(document.activeElement);
  const button = opener;
  opener = null;
  button.ariaExpanded = null;
  keepingInPlace(button, () => panel.close());
  closeSource();
  if (hadFocus) button.focus({ preventScroll: true });
}

/** The mark may have another number or other quotes. If its sentence is gone, the panel stays as it is. */
export function refreshCitation() {
  if (!opener?.isConnected || !opener.cited) return;
  const { quote } = cited.quotes[chosen];
  const place = opener.cited.quotes.findIndex((each) => each.quote === quote);
  if (place < 0 || opener.cited.source.url !== cited.source.url) return;
  cited = opener.cited;
  chosen = place;
  draw();
}

/** Every quote of every mark in the text. An answer's list of sources repeats them, and is a round of its own. */
function stops() {
  const isListed = (button) => Boolean(button.closest(".sources"));
  const marks = [...document.querySelectorAll("button.mark")].filter((each) => each.checkVisibility() && isListed(each) === isListed(opener));
  return marks.flatMap((button) => button.cited.quotes.map((_, quote) => ({ button, quote })));
}

const placeAmong = (all) => all.findIndex(({ button, quote }) => button === opener && quote === chosen);

function step(by) {
  const all = stops();
  const { button, quote } = all[placeAmong(all) + by] ?? {};
  if (!button || !opener.cited) return;
  const hadFocus = panel.contains(document.activeElement);
  open(button, quote);
  button.scrollIntoView({ block: "nearest" });
  if (hadFocus && !panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
}

function navigation() {
  if (trail.length) return h("button", { key: "back", class: "plain", onclick: () => follow(trail.slice(0, -1)) }, `‹ ${say.back}`);
  if (!cited.quotes.length) return null;
  const all = stops();
  const at = placeAmong(all);
  const arrow = (label, sign, by, keys) =>
    h("button", {
      class: "plain sign",
      title: `${label} (${keys})`,
      "aria-label": label,
      "aria-keyshortcuts": keys,
      "aria-disabled": !all[at + by] && "true",
      onclick: () => step(by),
    }, sign);
  const counter = (number, count) =>
    h("small", { role: "status" }, h("span", { "aria-hidden": "true" }, `${number} / ${count}`), h("span", { class: "unseen" }, say.place(number, count)));
  return [arrow(say.previous, "↑", -1, "K"), arrow(say.next, "↓", 1, "J"), at >= 0 && counter(at + 1, all.length)];
}

/** A claim may rest on several quotes together, and the one that is shown must not pass for all. */
function otherQuotes() {
  const count = cited.quotes.length;
  function next() {
    open(opener, (chosen + 1) % count);
    byId("next-quote").focus();
  }
  return h("p", { class: "others" },
    h("small", {}, say.quoteOf(chosen + 1, count)),
    h("button", { id: "next-quote", class: "plain", onclick: next }, say.nextQuote));
}

function finding({ claim, quote, verdict, reason, formula }, chinese) {
  return h("section", { key: quote, class: verdict, tabindex: 0, "aria-label": words.verdicts[verdict] },
    h("p", { class: "verdict" }, h("b", {}, words.verdicts[verdict]), !reason && h("small", {}, words.verdictHelp[verdict])),
    reason && h("p", { class: "why", lang: languageOf(reason, chinese) }, reason),
    h("p", { class: "claim", lang: languageOf(claim, chinese) }, claim),
    cited.quotes.length > 1 && otherQuotes(),
    h("blockquote", { lang: languageOf(quote, chinese) }, quote),
    formula && h("p", { class: "formula" }, h("small", {}, words.formula), h("code", {}, formula)));
}

function draw() {
  const { quotes, chinese } = cited;
  const { source } = trail.at(-1) ?? cited;
  const quote = !trail.length && quotes[chosen];
  panel.ariaLabel = quotes.length ? words.citation : source.path;
  const page = quote ? quote.page : source.page;
  render(byId("citation-steps"), navigation());
  render(byId("quotes"),
    quote && finding(quote, chinese),
    h("footer", { role: "none" },
      source.id && h("span", { class: "number" }, `${source.id}`),
      source.url.startsWith("compute:") ? h("span", { class: "source" }, words.computation) : sourceLine(source, chinese),
      page && h("small", { class: "at" }, words.page(page))));
}

panel.querySelector(".close").onclick = closeCitation;

// A phone's Back gesture closes the sheet without a key.
panel.oncancel = (event) => {
  event.preventDefault();
  closeCitation();
};

narrow.onchange = () => {
  if (!opener) return;
  panel.close();
  present();
};

document.addEventListener("keydown", (event) => {
  if (!opener || event.isComposing || event.target.closest(".modal")) return;
  const by = { j: 1, k: -1 }[event.key];
  const isForPanel = panel.contains(event.target) && !event.target.matches("input");
  if (event.key === "Escape") {
    event.preventDefault();
    closeCitation();
  } else if (by && isForPanel && !(event.ctrlKey || event.metaKey || event.altKey)) {
    step(by);
  } else if (event.key === "Tab" && event.shiftKey && event.target === panel && !narrow.matches) {
    // The way back leads to where the reader was, and not to the end of the page.
    event.preventDefault();
    opener.focus();
  }
});
