// Deletes files or a whole collection for good, after saying which past runs keep their text.

import { addressOf, go } from "./address.js";
import { closeCitation } from "./citation.js";
import { collectionPath, refreshCollections } from "./collection-list.js";
import { byId, h, render } from "./dom.js";
import { forgetDraftsOf } from "./drafts.js";
import { attempt, onSubmit } from "./forms.js";
import { words } from "./language.js";
import { refreshRuns } from "./past-runs.js";
import { post, request, runPath } from "./server.js";
import { forgetUploads } from "./uploads.js";

const dialog = byId("erase-dialog");
const form = byId("erase");
/** `paths` is null for the whole collection, and `runs` until the server has named them. */
let doomed = null;

function showRuns(runs) {
  form.elements.erase.ariaDisabled = runs ? null : "true";
  byId("erase-runs-choice").hidden = !runs?.length;
  render(byId("erase-keeps"), runs ? words.runsKeep(runs.length) : words.lookingForRuns);
  render(byId("erase-runs-label"), words.eraseRunsToo(runs?.length));
  render(byId("erase-runs"), runs?.map(({ id, question }) => h("li", {}, h("a", { href: addressOf(id) }, question))));
}

export function askToErase({ id, name }, paths) {
  const own = (doomed = { id, paths, runs: null });
  let heading = words.eraseHeading(name);
  if (paths) heading = paths.length === 1 ? words.eraseHeading(paths[0]) : words.eraseManyHeading(paths.length);
  render(byId("erase-heading"), heading);
  form.reset();
  showRuns(null);
  dialog.showModal();
  attempt({}, form.querySelector(".problem"), async () => {
    own.runs = await (await post(collectionPath(id, "/readers"), { paths })).json();
    if (own === doomed) showRuns(own.runs);
  });
}

async function deleteRun(id) {
  try {
    await request(runPath(id), { method: "DELETE" });
  } catch (error) {
    if (error.status !== 404) throw error;
  }
  forgetDraftsOf(id);
}

onSubmit(form, async () => {
  const { id, paths, runs } = doomed;
  if (!runs) return;
  if (form.elements.runs.checked) for (const run of runs) await deleteRun(run.id);
  if (!paths) forgetUploads(id);
  await post(collectionPath(id, "/erase"), { paths });
  await Promise.all([refreshCollections(), refreshRuns()]);
  dialog.close();
  closeCitation();
  if (paths) byId("collection-name").focus({ preventScroll: true });
  else go("/?collections", { replace: true });
});
