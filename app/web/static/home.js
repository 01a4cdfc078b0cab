// The form that begins a run.

import { addressOf, go } from "./address.js";
import { endDraftCollection } from "./bringing.js";
import { choicesToSend, clearLimits } from "./choices.js";
import { refreshCollections } from "./collection-list.js";
import { byId } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { onEnter, onSubmit } from "./forms.js";
import { words } from "./language.js";
import { loadOffer } from "./offer.js";
import { post } from "./server.js";

const form = byId("ask");
const fields = form.elements;
const KEPT = ["question", "mode", "words", "language"];

function showMode() {
  const options = byId("report-options");
  options.hidden = options.disabled = fields.mode.value !== "report";
  byId("mode-hint").textContent = words.modeHints[fields.mode.value];
}

function keep() {
  const values = Object.fromEntries(KEPT.map((name) => [name, fields[name].value]));
  saveDraft("question", { ...values, review: fields.review.checked });
  showMode();
}

export function showHome() {
  const draft = loadDraft("question");
  if (draft) {
    for (const name of KEPT) fields[name].value = draft[name];
    fields.review.checked = draft.review;
  }
  showMode();
  document.title = "WebThinker";
  fields.question.focus();
}

form.addEventListener("input", keep);
fields.question.onkeydown = onEnter(() => form.requestSubmit());

onSubmit(form, async () => {
  await Promise.all([loadOffer(), refreshCollections()]);
  const asked = { question: fields.question.value, mode: fields.mode.value, choices: choicesToSend() };
  const options = {
    review_plan: fields.review.checked,
    words: fields.words.valueAsNumber || null,
    language: fields.language.value || null,
  };
  const { id } = await (await post("/page/runs", asked.mode === "report" ? { ...asked, ...options } : asked)).json();
  for (const name of ["question", "words", "language"]) fields[name].value = "";
  fields.review.checked = true;
  clearLimits();
  endDraftCollection();
  keep();
  go(addressOf(id));
});
