// Sends files to their collections one at a time, and accounts for every one that is not stored as it was named.

import { size } from "./amounts.js";
import { announce, collectionPath, refreshCollections } from "./collection-list.js";
import { h } from "./dom.js";
import { words } from "./language.js";
import { translatedError } from "./messages.js";
import { offer } from "./offer.js";
import { presence } from "./server.js";

const SHOWN = 50;
const REDRAW_MS = 150;
/** By collection. An upload's state is "queued", "sending", "stored", "renamed", "same", "clash", "failed" or "refused". */
const uploads = new Map();
let working = false;
let redrawing = 0;

const isPending = ({ state }) => state === "queued" || state === "sending";
const uploadsTo = (id) => uploads.get(id) ?? [];
export const isUploading = (id) => uploadsTo(id).some(isPending);
export const isHidden = (path) => path.split("/").some((part) => part.startsWith("."));

function redraw() {
  redrawing ||= setTimeout(() => {
    redrawing = 0;
    announce();
  }, REDRAW_MS);
}

function refusalOf({ path, file }) {
  if (isHidden(path)) return words.hiddenFile;
  if (!file) return words.unopenedFile;
  return offer && file.size > offer.maxBytes ? words.tooLarge(size(offer.maxBytes)) : "";
}

export function upload(id, files) {
  const added = files.map((each) => {
    const reason = refusalOf(each);
    return { ...each, id, reason, state: reason ? "refused" : "queued", sent: 0, onClash: "refuse" };
  });
  const kept = isUploading(id) ? uploadsTo(id) : uploadsTo(id).filter(({ state }) => state !== "stored");
  uploads.set(id, [...kept, ...added]);
  work();
}

export function forgetUploads(id) {
  for (const each of uploadsTo(id)) each.request?.abort();
  uploads.delete(id);
  announce();
}

function next() {
  for (const own of uploads.values()) {
    const queued = own.find(({ state }) => state === "queued");
    if (queued) return queued;
  }
  return null;
}

async function work() {
  announce();
  if (working) return;
  working = true;
  for (let each; (each = next()); redraw()) Object.assign(each, await send(each), { request: null });
  working = false;
  refreshCollections();
}

/** Not with fetch, which does not tell how much it has sent. */
function send(each) {
  const request = new XMLHttpRequest();
  Object.assign(each, { request, state: "sending" });
  request.open("PUT", collectionPath(each.id, `/files?${new URLSearchParams({ name: each.path, on_clash: each.onClash })}`));
  request.responseType = "json";
  request.upload.onprogress = ({ loaded }) => {
    each.sent = loaded;
    redraw();
  };
  request.send(each.file);
  return new Promise((end) => (request.onloadend = () => end(outcomeOf(each, request))));
}

function outcomeOf({ path }, { status, response }) {
  if (status === 200 && response.outcome === "same") return { state: "same", reason: words.sameFile(response.path) };
  if (status === 200 && response.path !== path.normalize()) return { state: "renamed", reason: words.storedAs(response.path) };
  if (status === 200) return { state: "stored" };
  if (status === 409) return { state: "clash", reason: words.clash };
  if (status === 401) presence.dispatchEvent(new Event("locked"));
  const reason = response?.detail ? translatedError(response.detail) : words.notUploaded;
  return { state: status === 422 ? "refused" : "failed", reason };
}

function again(chosen, onClash) {
  for (const each of chosen) Object.assign(each, { state: "queued", sent: 0, onClash: onClash ?? each.onClash });
  work();
}

function cancel(id) {
  for (const each of uploadsTo(id).filter(isPending)) {
    each.request?.abort();
    Object.assign(each, { state: "failed", reason: words.notUploaded });
  }
  announce();
}

function dismiss(id) {
  uploads.set(id, uploadsTo(id).filter(isPending));
  announce();
}

const button = (label, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, label);

function sending(id, own) {
  const counted = own.filter(({ state }) => state !== "refused");
  const total = counted.reduce((sum, { file }) => sum + file.size, 0);
  const sent = counted.reduce((sum, each) => sum + (isPending(each) ? each.sent : each.file.size), 0);
  const done = counted.filter((each) => !isPending(each)).length;
  return h("div", { class: "work" },
    h("p", {},
      h("span", {}, words.uploading(done + 1, counted.length)),
      h("small", {}, `${size(sent)} / ${size(total)}`),
      button(words.cancel, () => cancel(id), { class: "plain" })),
    h("progress", { max: total || 1, value: sent, "aria-label": words.uploadingLabel }));
}

const needsAttention = ({ state, path }) => ["clash", "failed", "refused"].includes(state) && !isHidden(path);

function line(each) {
  return h("li", { key: each.path },
    h("span", {}, h("bdi", {}, each.path), h("small", {}, each.reason)),
    each.state === "clash" && [
      button(words.replace, () => again([each], "replace")),
      button(words.keepBoth, () => again([each], "keep")),
    ]);
}

export function uploadReport(id) {
  const own = uploadsTo(id);
  const [clashes, failed, ...others] = ["clash", "failed", "refused", "renamed", "same"].map((wanted) =>
    own.filter(({ state }) => state === wanted));
  const noted = [clashes, failed, ...others].flat();
  const missing = clashes.length + failed.length + others[0].length;
  // The progress comes last, so that it does not move the buttons under a finger as it comes and goes.
  return [
    noted.length > 0 &&
      h("section", { class: noted.some(needsAttention) ? "upload-notes attention" : "upload-notes" },
        h("header", {},
          h("p", { role: "status" }, missing ? words.notAdded(missing) : words.uploadNotes),
          clashes.length > 1 && [
            button(words.replaceAll, () => again(clashes, "replace")),
            button(words.keepAll, () => again(clashes, "keep")),
          ],
          failed.length > 0 && button(words.retry, () => again(failed)),
          button(words.dismiss, () => dismiss(id), { class: "plain" })),
        h("ul", { tabindex: 0 }, noted.slice(0, SHOWN).map(line)),
        noted.length > SHOWN &&
          h("details", {},
            h("summary", {}, words.andMore(noted.length - SHOWN)),
            h("pre", { tabindex: 0 }, noted.slice(SHOWN).map(({ path, reason }) => `${path}: ${reason}`).join("\n")))),
    own.some(isPending) && sending(id, own),
  ];
}

addEventListener("beforeunload", (event) => working && event.preventDefault());
