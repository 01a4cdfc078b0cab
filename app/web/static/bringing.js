// Decides which collection gets the files that are dropped or picked, and makes one where there is none.

import { addressOfCollection, currentCollection, currentScreen, go } from "./address.js";
import { chooseDocuments } from "./choices.js";
import { collectionOf, collections, refreshCollections } from "./collection-list.js";
import { byId } from "./dom.js";
import { onDrop, onPick } from "./dropping.js";
import { words } from "./language.js";
import { Refusal, post } from "./server.js";
import { isHidden, upload } from "./uploads.js";

const MAX_NAME_CHARS = 60;
/** The collection that was made for the question being written. Further files join it. */
let ofDraft = null;

export function endDraftCollection() {
  ofDraft = null;
}

/** A folder that is dropped alone gives its name to the collection, and so need not begin every path. */
function commonFolder(files) {
  const [first] = files[0].path.split("/");
  return !isHidden(first) && files.every(({ path }) => path.startsWith(`${first}/`)) ? first : "";
}

function freeName(files) {
  const first = (files.find(({ path }) => !isHidden(path)) ?? files[0]).path.split("/")[0];
  const stem = commonFolder(files) || first.replace(/\.[^.]*$/, "");
  const plain = stem.normalize().replace(/[\p{C}\s\\]+/gu, " ").replace(/^[. ]+/, "");
  const wanted = [...plain].slice(0, MAX_NAME_CHARS).join("").trim() || words.documents;
  const taken = new Set(collections?.map(({ name }) => name.toLowerCase()));
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${wanted} ${number}`;
  return name;
}

async function collectionFor(files) {
  const screen = currentScreen();
  if (screen === "collection") return currentCollection();
  await refreshCollections();
  if (screen === "home" && collectionOf(ofDraft)) return ofDraft;
  const { id } = await (await post("/page/collections", { name: freeName(files) })).json();
  await refreshCollections();
  if (screen === "home") ofDraft = id;
  else go(addressOfCollection(id));
  return id;
}

async function bring(files) {
  const problem = byId(currentScreen()).querySelector(".bringing-problem");
  problem.textContent = files.length ? "" : words.nothingDropped;
  if (!files.length) return;
  try {
    const id = await collectionFor(files);
    const folder = commonFolder(files);
    const inside = folder.normalize() === collectionOf(id)?.name ? folder.length + 1 : 0;
    upload(id, files.map(({ path, file }) => ({ path: path.slice(inside), file })));
    if (currentScreen() === "home") chooseDocuments(id);
  } catch (error) {
    problem.textContent = error.message;
    if (!(error instanceof Refusal)) throw error;
  }
}

// Files that are dropped one after the other must not each make a collection.
let queue = Promise.resolve();
const inTurn = (files) => (queue = queue.catch(reportError).then(() => bring(files)));

onDrop(() => currentScreen() !== "run" && !document.querySelector(":modal"), inTurn);
onPick(inTurn);
