// The lower part of the citation's panel: the source itself, at the quote.

import { byId, h, render } from "./dom.js";
import { say } from "./evidence-language.js";
import { firstQuotedPage, firstZoom, pageTools, pagesView } from "./evidence-pages.js";
import { textView } from "./evidence-text.js";
import { languageOf, words } from "./language.js";
import { isOnTheWeb, place } from "./links.js";
import { translated } from "./messages.js";
import { request } from "./server.js";

const viewer = byId("evidence");
let shown = null;

export function closeSource() {
  shown = null;
  for (const id of ["evidence-links", "evidence-notes", "evidence-tools", "evidence-player", "evidence"]) render(byId(id));
  viewer.ariaBusy = null;
}

/** `locate` resolves to the path of the source's routes. `openInput` is called with a computation's input and its path. */
export async function openSource({ chinese, locate, openInput }) {
  closeSource();
  const own = (shown = { chinese, openInput, busy: true });
  // Someone who is already reading the text is left where they are.
  const update = (parts) => shown === own && change(parts, { toQuote: own.mode !== "text" || !own.text });
  draw();
  try {
    own.path = await locate();
    const [about, text] = await Promise.all([fetched(`${own.path}/about`), fetched(`${own.path}/text`)]);
    const awaitsPages = about.hasOriginal && about.mayHavePages;
    update({ about, text, busy: awaitsPages, mode: awaitsPages ? "pages" : "text" });
    if (!about.hasOriginal || shown !== own) return;
    const original = await fetched(`${own.path}/original`);
    if (original.kind === "pages") update({ original, busy: false, number: firstQuotedPage(original), zoom: firstZoom(original, viewer.clientWidth) });
    else update({ original, busy: false, mode: "text" });
  } catch (refusal) {
    update({ refusal, busy: false, mode: "text" });
  }
}

/** Why a source has no original is an answer like any other to the server, and an error here. */
async function fetched(path) {
  const reply = await (await request(path)).json();
  if (reply.refused) throw reply.refused;
  return reply;
}

function change(parts, { toQuote = false } = {}) {
  Object.assign(shown, parts);
  draw();
  if (!toQuote) return;
  shown.isPlaced = !viewer.querySelector(".sheet:not([data-drawn])");
  scrollToQuote();
}

function scrollToQuote() {
  const marks = [...viewer.querySelectorAll("mark, polygon")].map((mark) => mark.getBoundingClientRect());
  if (!marks.length) return viewer.scrollTo(0, 0);
  const frame = viewer.getBoundingClientRect();
  // The quote is centred if it fits. Otherwise its beginning is shown, below a table's header.
  const header = viewer.querySelector("table:has(tbody mark) thead")?.offsetHeight ?? 0;
  const above = Math.max((frame.height - (marks.at(-1).bottom - marks[0].top)) / 2, header + 16);
  const left = Math.min(...marks.map((mark) => mark.left));
  const before = Math.max((frame.width - (Math.max(...marks.map((mark) => mark.right)) - left)) / 2, 12);
  const across = viewer.querySelector(".sheets") ? left - frame.left - before : 0;
  viewer.scrollBy(across, marks[0].top - frame.top - above);
}

function notes({ about, text, original, refusal, mode, unplayable }) {
  const { reason, message } = refusal ?? {};
  const why = translated(message ?? "");
  const isUnmarked = mode === "pages" && original && !about.readBy && hasQuote(text) &&
    !Object.values(original.highlights).some((boxes) => boxes.length);
  return [
    refusal && [(text ? say.noOriginal : say.noTable)[reason] ?? say.failed, why && h("small", { lang: languageOf(why) }, " ", why)],
    about?.recognised && (about.clock ? say.recognisedSpeech : say.recognisedScan),
    about?.readBy && say.readBy(about.readBy),
    isUnmarked && say.unmarked,
    unplayable && say.unplayable,
  ].filter(Boolean).map((note) => h("p", {}, note));
}

function hasQuote({ blocks }) {
  return blocks.some(({ parts, rows }) => parts?.[1] || rows?.some(({ cells }) => cells.some((cell) => cell[1])));
}

function tools({ original, mode, busy }) {
  const hasPages = busy || original?.kind === "pages";
  const choice = (name, label) =>
    h("button", { class: "plain", "aria-pressed": String(mode === name), onclick: () => change({ mode: name }, { toQuote: true }) }, label);
  const turnTo = (number) => change({ number }, { toQuote: true });
  return [
    hasPages && h("span", { key: "modes", class: "group", role: "group", "aria-label": say.view }, choice("pages", say.asPages), choice("text", say.asText)),
    mode === "pages" && original && pageTools(shown, { turnTo, zoomTo }),
  ];
}

function links({ about, original, path, text }) {
  return [
    isOnTheWeb(about.live) && h("a", { key: "live", href: about.live, rel: "noreferrer", target: "_blank" }, say.live),
    // A whole address, since the page takes one that begins with a slash for one of its own screens.
    original && h("a", { key: "file", href: new URL(`${path}/file`, location).href, rel: "noreferrer", download: true }, say.download),
    hasQuote(text) && h("button", { class: "plain sign", "aria-label": say.toQuote, title: say.toQuote, onclick: backToQuote }, "◎"),
  ];
}

function backToQuote() {
  const { original, about } = shown;
  change(original?.kind === "pages" ? { number: firstQuotedPage(original) } : {}, { toQuote: true });
  const recording = byId("evidence-player").firstChild;
  if (recording) recording.currentTime = about.time ?? 0;
}

/** What is in the middle stays there. */
function zoomTo(zoom) {
  const ratio = zoom / shown.zoom;
  const { scrollLeft, scrollTop, clientWidth, clientHeight } = viewer;
  change({ zoom });
  viewer.scrollTo((scrollLeft + clientWidth / 2) * ratio - clientWidth / 2, (scrollTop + clientHeight / 2) * ratio - clientHeight / 2);
}

async function widen([start, end]) {
  const own = shown;
  try {
    const text = await fetched(`${own.path}/text?start=${start}&end=${end}`);
    if (shown !== own) return;
    const frame = viewer.getBoundingClientRect();
    const inSight = [...viewer.querySelectorAll(".read p:not(.page-break), .read tbody tr")].find((each) => each.getBoundingClientRect().top > frame.top);
    const top = inSight?.getBoundingClientRect().top;
    const hadFocus = viewer.contains(document.activeElement);
    change({ text });
    if (inSight?.isConnected) viewer.scrollBy(0, inSight.getBoundingClientRect().top - top);
    if (hadFocus && !viewer.contains(document.activeElement)) viewer.focus();
  } catch (refusal) {
    if (shown === own) change({ refusal });
  }
}

function player({ original, about, path, unplayable }) {
  if (!["audio", "video"].includes(original?.kind) || unplayable) return null;
  const own = shown;
  return h(original.kind, {
    key: path,
    src: `${path}/file#t=${about.time ?? 0}`,
    controls: true,
    preload: "metadata",
    "aria-label": say.recording,
    onerror: () => shown === own && change({ unplayable: true }),
  });
}

function seek(second) {
  const recording = byId("evidence-player").firstChild;
  recording.currentTime = second;
  recording.play().catch(() => {}); // A failure to load is reported by the player's own event.
}

function computation({ about: { code, inputs }, path, text, chinese, openInput }) {
  return h("div", { class: "worked" },
    h("h3", {}, say.code),
    h("pre", {}, h("code", {}, code)),
    h("h3", {}, words.output),
    h("samp", {}, textView(text, { chinese, widen })),
    inputs.length > 0 && h("h3", {}, words.inputs),
    inputs.map((input, index) =>
      h("button", { class: "input", onclick: () => openInput(input, `${path}.${index}`) },
        h("b", {}, input.url.startsWith("compute:") ? words.computation : input.title || input.path || input.url),
        h("small", {}, [input.path || (isOnTheWeb(input.url) && place(input.url)), input.page && words.page(input.page)].filter(Boolean).join(" · ")),
        h("span", { lang: languageOf(input.text, chinese) }, input.text))));
}

function content() {
  const own = shown;
  const { about, text, original, mode, chinese } = own;
  if (mode === "pages" && original) {
    return pagesView(own, {
      room: viewer.clientWidth,
      loaded: () => {
        // A page has its true height only now. A sharper image of the same page must not move it.
        if (shown !== own || own.isPlaced) return;
        scrollToQuote();
        own.isPlaced = !viewer.querySelector(".sheet:not([data-drawn])");
      },
      failed: (undrawn) => shown === own && change({ undrawn }),
    });
  }
  if (mode !== "text") return h("p", { class: "quiet waiting" }, say.opening);
  if (!text) return null;
  if (about.code) return computation(own);
  return textView(text, { chinese, widen, seek: player(own) && seek });
}

function draw() {
  viewer.ariaBusy = shown.busy ? "true" : null;
  viewer.ariaLabel = say.source;
  render(byId("evidence-notes"), notes(shown));
  render(byId("evidence-links"), shown.text && !shown.about.code && links(shown));
  render(byId("evidence-tools"), shown.text && tools(shown));
  render(byId("evidence-player"), player(shown));
  render(viewer, content());
}
