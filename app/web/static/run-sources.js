// The line under a run's question that says what it searches, and how.

import { limitsInWords } from "./choices.js";
import { collectionNews, collections, indexing } from "./collection-list.js";
import { byId, h, render } from "./dom.js";
import { words } from "./language.js";

let shown = null;

export function showRunSources(view) {
  shown = view;
  if (!view) return render(byId("run-sources"));
  const { web, corpus, collections: names, model, effort } = view.chosen;
  const source = (icon, name) => h("bdi", { "data-icon": icon }, name);
  const others = [model, effort && words.effortIs(words.efforts[effort]), ...limitsInWords(view.chosen)];
  // A run begins by reading whatever its collections have not read yet.
  const awaited = view.state === "running" && collections?.filter(({ name }) => names.includes(name));
  render(byId("run-sources"),
    h("p", {},
      web && source("web", words.web),
      corpus && source("folder", corpus),
      names.map((name) => source("folder", name ?? words.deletedCollection)),
      others.map((text) => text && h("bdi", {}, text))),
    awaited && awaited.map(indexing));
}

collectionNews.addEventListener("change", () => showRunSources(shown));
