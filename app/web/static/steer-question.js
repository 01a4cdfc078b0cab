// The model's question about an ambiguous request, which the user may answer or skip.

import { byId, h, render } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { onEnter, onSubmit } from "./forms.js";
import { languageOf } from "./language.js";
import { post, runPath } from "./server.js";
import { reload, say } from "./steer-shared.js";

const form = byId("asking");
let shown = null;

export function showQuestion(view) {
  const asking = view?.state === "question" ? { id: view.id, ...view.steering.asking } : null;
  form.hidden = !asking;
  if (JSON.stringify(asking) === JSON.stringify(shown)) return;
  shown = asking;
  // Emptied first, so that nothing typed carries over to another question.
  render(form);
  if (!asking) return;
  const lang = languageOf(asking.text, view.chinese);
  render(form,
    h("h2", { id: "asking-heading", class: "quiet" }, say.askingHeading),
    h("p", { id: "asking-text", lang }, asking.text),
    h("div", { class: "options" }, asking.choices.map((choice) => h("button", { value: choice, lang }, choice))),
    h("div", { class: "box line" },
      h("textarea", {
        name: "answer",
        rows: 1,
        maxlength: 20000,
        placeholder: asking.choices.length ? say.answerHint : say.answer,
        "aria-label": say.answer,
        "aria-describedby": "asking-text",
        ".value": loadDraft(`answer ${asking.id}`) ?? "",
        oninput: ({ target }) => saveDraft(`answer ${asking.id}`, target.value),
        onkeydown: onEnter(() => form.requestSubmit(form.elements.typed)),
      }),
      h("button", { name: "typed", class: "primary" }, say.sendAnswer)),
    h("p", { class: "problem", role: "alert" }),
    h("button", { class: "plain", value: "" }, say.skip));
  form.scrollIntoView({ block: "nearest" });
}

onSubmit(form, async (button) => {
  const { id, text } = shown;
  const answer = button.name === "typed" ? form.elements.answer.value.trim() : button.value;
  if (button.name === "typed" && !answer) return form.elements.answer.focus();
  await post(runPath(id, "/answer"), { question: text, answer });
  saveDraft(`answer ${id}`, null);
  reload();
});
