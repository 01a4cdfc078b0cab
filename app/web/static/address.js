// Each run and each collection has its own address, so that reloading, Back and bookmarks work.

const named = (name) => new URLSearchParams(location.search).get(name);

export const addressOf = (id) => (id ? `/?run=${encodeURIComponent(id)}` : "/");
export const currentRun = () => named("run");
export const addressOfCollection = (id) => `/?collection=${encodeURIComponent(id)}`;
export const currentCollection = () => named("collection");

/** The id of the screen that the address names. */
export function currentScreen() {
  if (currentRun()) return "run";
  if (currentCollection()) return "collection";
  return named("collections") === null ? "home" : "collections";
}

export function go(address, { replace = false } = {}) {
  const same = new URL(address, location).href === location.href;
  history[replace || same ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
  scrollTo(0, 0);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href='/'], a[href^='/?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.href);
});
