// The screen that lists the collections, and the screen of one collection.

import { addressOfCollection, currentCollection, currentScreen, go } from "./address.js";
import { size } from "./amounts.js";
import { chooseOnly } from "./choices.js";
import { openFile } from "./citation.js";
import {
  collectionNews, collectionOf, collectionPath, collections, counts, indexing, refreshCollections,
} from "./collection-list.js";
import { byId, h, render } from "./dom.js";
import { askToErase } from "./erasing.js";
import { attempt, clearProblem, onSubmit } from "./forms.js";
import { locale, words } from "./language.js";
import { translated } from "./messages.js";
import { offer } from "./offer.js";
import { Refusal, post, request } from "./server.js";
import { isUploading, uploadReport } from "./uploads.js";

const AT_A_TIME = 100;
const FEW = 10;
const PROBLEMS_FIRST = ["unread", "partly", "waiting", "read"];
const byName = new Intl.Collator(locale, { numeric: true });
const filter = byId("file-filter");
const heading = byId("collection-name");
/** The files of the open collection, as of one of its versions. */
let listed = { id: null, version: null, files: [] };
let loading = false;
let most = AT_A_TIME;

function card(collection) {
  return h("li", { key: collection.id },
    h("a", { href: addressOfCollection(collection.id), "data-icon": "folder" },
      h("b", {}, collection.name),
      h("small", { class: collection.unread + collection.partly > 0 && "warning" }, counts(collection)),
      collection.waiting > 0 && h("small", {}, h("span", { "data-state": "running" }, words.fileStates.waiting))));
}

function fileRow(collection, { path, bytes, state, reason, pages }) {
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  const name = h("bdi", {}, folder && h("span", { class: "folder" }, folder), path.slice(folder.length));
  const view = ({ currentTarget }) => openFile(currentTarget, collectionPath(collection.id, "/evidence"), path);
  const erase = () => askToErase(collection, [path]);
  return h("li", { key: path, "data-reading": state },
    h("div", {},
      ["read", "partly"].includes(state) ? h("button", { class: "file", "aria-haspopup": "dialog", onclick: view }, name) : name,
      h("small", {}, [size(bytes), pages > 0 && words.pages(pages)].filter(Boolean).join(" · ")),
      reason && h("small", { class: "reason" }, words.reason(translated(reason)))),
    h("span", { class: "file-state" }, words.fileStates[state]),
    h("button", { class: "plain icon", "data-icon": "bin", "aria-label": words.deleteNamed(path), onclick: erase }));
}

function matchingFiles() {
  const wanted = filter.value.trim().toLowerCase().normalize();
  return listed.files.filter(({ path }) => path.toLowerCase().includes(wanted));
}

function showFiles(collection) {
  const matching = matchingFiles();
  render(byId("files"), matching.slice(0, most).map((file) => fileRow(collection, file)));
  byId("file-tools").hidden = listed.files.length <= FEW && !filter.value;
  byId("erase-matching").hidden = !filter.value.trim() || matching.length < 2;
  render(byId("erase-matching"), words.deleteMatching(matching.length));
  byId("more-files").hidden = matching.length <= most;
  byId("no-files").hidden = matching.length > 0 || !filter.value;
}

async function loadFiles({ id, version }) {
  if (loading || (listed.id === id && listed.version === version)) return;
  loading = true;
  try {
    const files = await (await request(collectionPath(id, "/files"))).json();
    const rank = ({ state }) => PROBLEMS_FIRST.indexOf(state);
    files.sort((one, other) => rank(one) - rank(other) || byName.compare(one.path, other.path));
    if (id === listed.id) listed = { id, version, files };
  } catch (error) {
    if (!(error instanceof Refusal)) console.warn("The list of files was cut short.", error);
    return;
  } finally {
    loading = false;
  }
  showCollections();
}

function showOne(collection) {
  byId("collection-body").hidden = !collection;
  byId("collection-tools").hidden = !collection;
  render(heading, collection?.name ?? words.missingCollection);
  render(byId("collection-counts"), collection ? counts(collection) : words.missingCollectionHelp);
  if (!collection) return;
  document.title = `${collection.name} – WebThinker`;
  render(byId("collection-work"), uploadReport(collection.id), !isUploading(collection.id) && indexing(collection));
  byId("index-again").hidden = !collection.error && !listed.files.some(({ postponed }) => postponed);
  showFiles(collection);
  loadFiles(collection);
}

export function showCollections() {
  if (!collections) return;
  for (const line of document.querySelectorAll(".upload-limits")) {
    render(line, offer && words.uploadLimits(size(offer.maxBytes), offer.maxFiles));
  }
  if (currentScreen() === "collections") render(byId("collection-cards"), collections.map(card));
  if (currentScreen() === "collection") showOne(collectionOf(currentCollection()));
}

export function openCollections() {
  listed = { id: currentCollection(), version: null, files: [] };
  most = AT_A_TIME;
  filter.value = "";
  document.title = `${words.collections} – WebThinker`;
  const screen = byId(currentScreen());
  render(screen.querySelector(".bringing-problem"));
  showCollections();
  screen.querySelector("h1").focus({ preventScroll: true });
}

function askForName(collection) {
  const form = byId("naming");
  form.dataset.id = collection?.id ?? "";
  form.elements.name.value = collection?.name ?? "";
  render(byId("naming-heading"), collection ? words.renameCollection : words.newCollection);
  clearProblem(form);
  byId("naming-dialog").showModal();
  form.elements.name.select();
}

onSubmit(byId("naming"), async () => {
  const { dataset, elements } = byId("naming");
  const response = await post(dataset.id ? collectionPath(dataset.id, "/name") : "/page/collections", { name: elements.name.value });
  await refreshCollections();
  byId("naming-dialog").close();
  if (!dataset.id) go(addressOfCollection((await response.json()).id));
});

const open = () => collectionOf(currentCollection());

byId("new-collection").onclick = () => askForName(null);
byId("rename-collection").onclick = () => askForName(open());
byId("erase-collection").onclick = () => askToErase(open(), null);
byId("erase-matching").onclick = () => askToErase(open(), matchingFiles().map(({ path }) => path));

byId("ask-collection").onclick = () => {
  chooseOnly(currentCollection());
  go("/");
};

byId("index-again").onclick = ({ currentTarget }) =>
  attempt(currentTarget, byId("collection").querySelector(".bringing-problem"), async () => {
    await post(collectionPath(currentCollection(), "/index"));
    await refreshCollections();
  });

byId("more-files").onclick = () => {
  const first = most;
  most += AT_A_TIME;
  showCollections();
  byId("files").children[first].querySelector("button").focus();
};

filter.oninput = showCollections;
collectionNews.addEventListener("change", showCollections);
