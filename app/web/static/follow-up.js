// The box under a run. It sends a remark while the run is at work, and a follow-up once that has ended.

import { byId } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { clearProblem, onEnter, onSubmit } from "./forms.js";
import { words } from "./language.js";
import { post, runPath } from "./server.js";
import { steerWords, takesRemarks } from "./steer.js";
import { isBusy } from "./watch.js";

const form = byId("follow-up");
const { question, send } = form.elements;
let runId = null;
let isRemark = false;

export function showFollowUp(view) {
  form.hidden = !view || ["question", "review", "approval"].includes(view.state);
  if (!view) return;
  isRemark = takesRemarks(view);
  send.ariaDisabled = isRemark || !isBusy(view) ? null : "true";
  question.placeholder = isRemark ? steerWords.remarkHint : words.followUpHints[view.mode];
  question.ariaLabel = isRemark ? steerWords.remarkLabel : words.followUp;
  if (runId === view.id) return;
  runId = view.id;
  question.value = loadDraft(`follow-up ${runId}`) ?? "";
  clearProblem(form);
}

question.oninput = () => saveDraft(`follow-up ${runId}`, question.value);
question.onkeydown = onEnter(() => form.requestSubmit());

export function onFollowUpSent(then) {
  onSubmit(form, async () => {
    const id = runId;
    const text = question.value;
    if (send.ariaDisabled || !text.trim()) return;
    const sentRemark = isRemark;
    if (sentRemark) await post(runPath(id, "/remark"), { text });
    else await post(runPath(id, "/follow-up"), { question: text });
    if (id !== runId) return saveDraft(`follow-up ${id}`, null);
    // More may have been typed meanwhile.
    question.value = question.value.replace(text, "");
    saveDraft(`follow-up ${id}`, question.value);
    then(sentRemark);
  });
}
