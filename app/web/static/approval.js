// Asks whether text that was written after reading private documents may go to the web, or a form that could change
// something may be sent.

import { byId, h, render } from "./dom.js";
import { clearProblem, onEnter, onSubmit } from "./forms.js";
import { words } from "./language.js";
import { Refusal, post, runPath } from "./server.js";

const form = byId("approval");
const list = byId("outgoing");
let shown = null;

// Enter on a box would press the form's first button, which sends nothing.
list.onkeydown = onEnter(() => form.elements.send.focus());

export function showApproval(view) {
  const asking = view?.state === "approval" ? { id: view.id, asked: view.toApprove } : null;
  form.hidden = !asking;
  if (JSON.stringify(asking) === JSON.stringify(shown)) return;
  shown = asking;
  // Emptied first, so that no tick carries over to another text.
  render(list);
  if (!asking) return;
  clearProblem(form);
  const asksForForms = asking.asked.every((text) => text.startsWith("send form: "));
  byId("approval-heading").textContent = asksForForms ? words.formHeading : words.approvalHeading;
  form.querySelector(".quiet").textContent = asksForForms ? words.formHelp : words.approvalHelp;
  render(list, asking.asked.map((text) => h("li", {}, h("label", {}, h("input", { type: "checkbox" }), h("code", {}, text)))));
  form.scrollIntoView({ block: "nearest" });
}

export function onApprovalSent(then) {
  onSubmit(form, async (button) => {
    const { id, asked } = shown;
    const boxes = list.querySelectorAll("input");
    const approve = button.name === "send" ? asked.filter((_, place) => boxes[place].checked) : [];
    if (button.name === "send" && !approve.length) throw new Refusal(0, words.approvalUnticked);
    await post(runPath(id, "/approval"), { asked, approve, ask_again: button.name !== "never" });
    then();
  });
}
