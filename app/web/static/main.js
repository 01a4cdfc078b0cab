// Shows what the address names, and stays in touch with the server.

import { currentRun, currentScreen } from "./address.js";
import { showChoices } from "./choices.js";
import { refreshCollections } from "./collection-list.js";
import { openCollections, showCollections } from "./collections.js";
import "./dialogs.js";
import { byId, render } from "./dom.js";
import { showHome } from "./home.js";
import { translatePage, words } from "./language.js";
import { forgetOffer, loadOffer } from "./offer.js";
import { refreshRuns, showRuns } from "./past-runs.js";
import { catchUp, openRun } from "./run.js";
import { presence } from "./server.js";

const POLL_MS = 3000;

function route() {
  const screen = currentScreen();
  if (byId("sidebar").matches(":popover-open")) byId("sidebar").hidePopover();
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== screen;
  byId("to-collections").ariaCurrent = screen.startsWith("collection") ? "page" : null;
  openRun(currentRun());
  if (screen === "home") showHome();
  else if (screen !== "run") openCollections();
}

async function showOffer() {
  const offer = await loadOffer().catch(() => null);
  byId("sign-out").hidden = !offer?.signedIn;
  showChoices();
  showCollections();
}

async function poll() {
  if (!document.hidden) {
    const [runs] = await Promise.all([refreshRuns(), refreshCollections(), showOffer()]);
    if (runs) catchUp(runs);
  }
  setTimeout(poll, POLL_MS);
}

function textBox() {
  return [...document.querySelectorAll("main textarea")].find((box) => box.checkVisibility());
}

addEventListener("popstate", () => {
  route();
  showRuns();
  refreshRuns();
});

presence.addEventListener("away", () => render(byId("away"), words.away));
presence.addEventListener("away", forgetOffer);
presence.addEventListener("back", () => render(byId("away")));
byId("skip").onclick = () => (currentScreen() === "home" ? textBox() : byId(currentScreen()).querySelector("h1")).focus();

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, .modal")) return;
  event.preventDefault();
  textBox()?.focus();
});

translatePage();
document.body.classList.add("ready");
route();
poll();
