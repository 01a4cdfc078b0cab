// The collections, with how far each is read. Several screens show them.

import { size } from "./amounts.js";
import { h } from "./dom.js";
import { words } from "./language.js";
import { translated, translatedError } from "./messages.js";
import { Refusal, request } from "./server.js";

const QUICK_POLL_MS = 700;
/** Dispatches "change". */
export const collectionNews = new EventTarget();
/** Null until the server has given them. */
export let collections = null;
let latest = null;
let timer = 0;

export const collectionPath = (id, rest) => `/page/collections/${encodeURIComponent(id)}${rest}`;
export const collectionOf = (id) => collections?.find((each) => each.id === id);
export const announce = () => collectionNews.dispatchEvent(new Event("change"));

async function load() {
  try {
    return await (await request("/page/collections")).json();
  } catch (error) {
    if (!(error instanceof Refusal)) console.warn("The list of collections was cut short.", error);
    return null;
  }
}

export async function refreshCollections() {
  clearTimeout(timer);
  let own;
  let listed;
  latest = load();
  // An earlier reply must not replace a later one, and each caller waits for the latest.
  while (own !== latest) listed = await (own = latest);
  if (!listed) return;
  if (JSON.stringify(listed) !== JSON.stringify(collections)) {
    collections = listed;
    announce();
  }
  clearTimeout(timer);
  if (!document.hidden && listed.some(isIndexing)) timer = setTimeout(refreshCollections, QUICK_POLL_MS);
}

export const isIndexing = ({ waiting, error }) => waiting > 0 && !error;

export function counts({ files, bytes, partly, unread }) {
  if (!files) return words.noFiles;
  const parts = [words.files(files), size(bytes), unread > 0 && words.unreadCount(unread), partly > 0 && words.partlyCount(partly)];
  return parts.filter(Boolean).join(" · ");
}

export function indexing(collection) {
  const { files, waiting, progress, error } = collection;
  if (error) return h("p", { class: "problem" }, translatedError(error));
  return waiting > 0 &&
    h("div", { class: "work" },
      h("p", {}, h("span", {}, words.indexing(files - waiting, files)), h("small", {}, translated(progress))),
      h("progress", { max: files, value: files - waiting, "aria-label": words.indexingLabel }));
}
