// Deleting the open run, and signing in and out.

import { currentRun, go } from "./address.js";
import { byId } from "./dom.js";
import { forgetAllDrafts, forgetDraftsOf } from "./drafts.js";
import { attempt, clearProblem, onSubmit } from "./forms.js";
import { words } from "./language.js";
import { Refusal, post, presence, request, runPath } from "./server.js";

addEventListener("popstate", () => {
  for (const dialog of document.querySelectorAll(".modal:not(#sign-in-dialog)")) dialog.close();
});

for (const button of document.querySelectorAll("[data-closes]")) button.onclick = () => button.closest("dialog").close();

byId("delete").onclick = () => {
  clearProblem(byId("delete-dialog"));
  byId("delete-dialog").showModal();
};

onSubmit(byId("confirm-delete"), async () => {
  const id = currentRun();
  await request(runPath(id), { method: "DELETE" });
  forgetDraftsOf(id);
  byId("delete-dialog").close();
  go("/", { replace: true });
});

// The cookie is gone for every tab, and none may keep showing what it has loaded.
const tabs = new BroadcastChannel("webthinker");
tabs.onmessage = () => location.replace("/");

byId("sign-out").onclick = ({ currentTarget }) =>
  attempt(currentTarget, byId("no-runs"), async () => {
    await post("/page/sign-out");
    forgetAllDrafts();
    tabs.postMessage("signed out");
    location.replace("/");
  });

presence.addEventListener("locked", () => byId("sign-in-dialog").open || byId("sign-in-dialog").showModal());

onSubmit(byId("sign-in"), async () => {
  const token = byId("sign-in").elements.token.value.trim();
  // A header cannot hold other characters, and neither can a token.
  if (!/^[ -~]+$/.test(token)) throw new Refusal(401, words.wrongToken);
  try {
    await request("/page/sign-in", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
  } catch (error) {
    throw error.status === 401 ? new Refusal(401, words.wrongToken) : error;
  }
  location.reload();
});
