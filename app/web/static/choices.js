// What a new question searches, and with which model and effort.

import { addressOfCollection } from "./address.js";
import { size } from "./amounts.js";
import { collectionNews, collections, counts, indexing } from "./collection-list.js";
import { byId, h, render } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { words } from "./language.js";
import { offer } from "./offer.js";
import { Refusal } from "./server.js";
import { isUploading, uploadReport } from "./uploads.js";

const FEW = 8;
const LIMITS = ["sites", "excluded", "since", "until"];
const fields = byId("ask").elements;
/** What the user has chosen. Whatever is missing from it is the server's own choice. */
let picked = loadDraft("choices") ?? {};
let showsAll = false;

function pick(changes) {
  picked = { ...picked, ...changes };
  saveDraft("choices", picked);
  showChoices();
}

/** The user's choices, within what the server offers now. */
function chosen() {
  const wanted = (picked.collections ?? offer.collections).map((each) => each.toLowerCase());
  return {
    web: offer.web && (picked.web ?? true),
    corpus: Boolean(offer.corpus) && (picked.corpus ?? true),
    collections: (collections ?? []).filter(({ id, name }) => wanted.includes(id) || wanted.includes(name.toLowerCase())),
    model: offer.models.find(({ value }) => value === picked.model) ?? offer.models[0],
    effort: offer.efforts.includes(picked.effort) ? picked.effort : (offer.effort ?? ""),
  };
}

/** Whoever brings documents asks about those. Sending the question to the web as well takes a tick. */
export function chooseDocuments(id) {
  if (!picked.collections?.includes(id)) chooseOnly(id);
}

export function chooseOnly(id) {
  pick({ web: false, corpus: false, collections: [id] });
}

export function clearLimits() {
  pick(Object.fromEntries(LIMITS.map((name) => [name, ""])));
}

/** People paste whole addresses, and mean their sites. */
function sitesIn(text = "") {
  const written = text.split(/[\s,;，；、]+/).filter(Boolean);
  return written.map((each) => each.replace(/^\w+:\/\//, "").replace(/[/?#].*/, "") || each);
}

export function choicesToSend() {
  const { web, corpus, collections: own, model, effort } = chosen();
  const busy = own.find(({ id }) => isUploading(id));
  if (busy) throw new Refusal(409, words.stillUploading(busy.name));
  if (!web && !corpus && !own.length) throw new Refusal(422, words.noSource);
  if (!web && !corpus && own.every(({ files }) => !files)) throw new Refusal(422, words.emptySource);
  const limits = { since: picked.since ?? "", until: picked.until ?? "" };
  if (web) Object.assign(limits, { sites: sitesIn(picked.sites), excluded_sites: sitesIn(picked.excluded) });
  return { web, corpus, collections: own.map(({ id }) => id), model: model.value, effort: effort || null, ...limits };
}

function chip(key, icon, label, checked, onchange) {
  return h("label", { key, class: "chip", "data-icon": icon },
    h("input", { type: "checkbox", ".checked": checked, onchange }),
    h("bdi", {}, label));
}

function chips(now) {
  const ids = now.collections.map(({ id }) => id);
  const toggle = (id) => () => pick({ collections: ids.includes(id) ? ids.filter((each) => each !== id) : [...ids, id] });
  const shown = collections.filter(({ id }, place) => showsAll || place < FEW || ids.includes(id));
  const showAll = () => {
    showsAll = true;
    showChoices();
    byId("source-chips").querySelectorAll("input")[FEW].focus();
  };
  return [
    offer.web && chip("web", "web", words.web, now.web, () => pick({ web: !now.web })),
    offer.corpus && chip("corpus", "folder", offer.corpus, now.corpus, () => pick({ corpus: !now.corpus })),
    shown.map(({ id, name }) => chip(id, "folder", name, ids.includes(id), toggle(id))),
    shown.length < collections.length &&
      h("button", { type: "button", class: "chip", onclick: showAll }, words.andMore(collections.length - shown.length)),
  ];
}

function sourceHint({ web, corpus, collections: own, model }) {
  if (!corpus && !own.length) return web ? words.dropHint(size(offer.maxBytes)) : words.noSource;
  let where = words.documentsOnly;
  if (web) where = offer.private ? words.documentsAndWeb : words.documentsAndOpenWeb;
  return model.local ? where : words.sentences(where, words.modelElsewhere);
}

function chosenCollection(collection) {
  const { id, name, unread, partly } = collection;
  return h("div", { key: id, class: "chosen-collection" },
    h("p", {},
      h("a", { href: addressOfCollection(id) }, name),
      h("small", { class: unread + partly > 0 && "warning" }, counts(collection))),
    uploadReport(id),
    !isUploading(id) && indexing(collection));
}

export function limitsInWords({ sites, excludedSites, since, until }) {
  return [
    sites.length > 0 && words.onlySites(sites.join(", ")),
    excludedSites.length > 0 && words.withoutSites(excludedSites.join(", ")),
    since && words.fromDate(since),
    until && words.untilDate(until),
  ];
}

function showOptions(now) {
  const efforts = offer.effort ? offer.efforts : ["", ...offer.efforts];
  render(fields.model, offer.models.map(({ value, name }) => h("option", { value }, name || words.serversModel)));
  render(fields.effort, efforts.map((value) => h("option", { value }, words.efforts[value] ?? words.automatic)));
  fields.model.value = now.model.value;
  fields.effort.value = now.effort;
  render(byId("effort-hint"), words.effortHints[now.effort || "auto"]);
  for (const name of LIMITS) if (fields[name].value !== (picked[name] ?? "")) fields[name].value = picked[name] ?? "";
  fields.sites.disabled = fields.excluded.disabled = !now.web;
  const [sites, excludedSites] = [picked.sites, picked.excluded].map((text) => (now.web ? sitesIn(text) : []));
  const limits = limitsInWords({ ...picked, sites, excludedSites });
  render(byId("options-summary"),
    [now.model.name, now.effort && words.effortIs(words.efforts[now.effort]), ...limits].filter(Boolean).join(" · "));
  const servers = limitsInWords({ ...offer, excludedSites: [] }).filter(Boolean).join(" · ");
  render(byId("limits-hint"), servers ? words.sentences(words.datesHint, words.serverLimits(servers)) : words.datesHint);
}

export function showChoices() {
  if (!offer || !collections) return;
  const now = chosen();
  render(byId("source-chips"), chips(now));
  render(byId("source-hint"), sourceHint(now));
  render(byId("chosen-collections"), now.collections.map(chosenCollection));
  showOptions(now);
  byId("small-model").hidden = !offer.models.every(({ small }) => small);
  render(byId("small-model-name"), words.smallModel(now.model.name.split("/").at(-1)));
}

for (const name of ["model", "effort", ...LIMITS]) fields[name].oninput = () => pick({ [name]: fields[name].value });
collectionNews.addEventListener("change", showChoices);
