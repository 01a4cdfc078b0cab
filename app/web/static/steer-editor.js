// Edits one section of the report by hand. What was typed is kept until it is saved or cancelled.

import { byId, h, render } from "./dom.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { attempt, isComposing, onSubmit } from "./forms.js";
import { languageOf, words } from "./language.js";
import { place } from "./links.js";
import { Refusal, post, request, runPath } from "./server.js";
import { reload, say } from "./steer-shared.js";

const dialog = byId("editor");
const form = dialog.querySelector("form");
let view = null;
/** The section as the server last gave it. */
let current = null;
/** `before` is the section's text that the typing began from. */
let draft = null;

export function showEditor(shown) {
  if (shown?.id !== view?.id) dialog.close();
  view = shown;
}

/** Puts a button before each section's heading. `blocks` describe the nodes of `body`. */
export function withEditButtons(body, blocks) {
  let sections = 0;
  return blocks.flatMap((block, at) => {
    if (body[at].kind !== "heading" || body[at].number !== 2 || body[at + 1]?.kind === "sources") return block;
    const index = sections++;
    const onclick = ({ currentTarget }) => attempt(currentTarget, byId("run-problem"), () => open(view.steering.headings[index]));
    // Its word is drawn by the style sheet, so that it is not copied with the text.
    return [h("button", { key: block.key, class: "plain edit", "data-word": say.edit, "aria-label": say.editSection(block.key), onclick }), block];
  });
}

async function fetchSection(heading) {
  return (await request(runPath(view.id, `/section?${new URLSearchParams({ heading })}`))).json();
}

/** Null forgets the open section's draft. */
function keep(value) {
  const drafts = new Map(loadDraft(`edits ${view.id}`));
  if (value) drafts.set(current.heading, value);
  else drafts.delete(current.heading);
  saveDraft(`edits ${view.id}`, drafts.size > 0 && [...drafts]);
}

async function open(heading) {
  current = await fetchSection(heading);
  draft = new Map(loadDraft(`edits ${view.id}`)).get(current.heading) ?? { before: current.text, heading: current.heading, text: current.text };
  render(form);
  draw();
  form.elements.heading.value = draft.heading;
  form.elements.text.value = draft.text;
  dialog.showModal();
  form.elements.text.focus();
}

function draw() {
  const lang = view.report.language;
  const isOutdated = draft.before !== current.text;
  const source = ({ id, title, place: where }) =>
    h("li", {},
      h("code", {}, `[${id}]`),
      h("span", { lang: languageOf(title, view.chinese) }, where.startsWith("compute:") ? words.computation : [title, " ", h("small", {}, where.includes("://") ? place(where) : where)]));
  render(form,
    h("h2", { id: "editor-heading" }, say.editHeading),
    h("p", { id: "editor-help", class: "quiet" }, say.editHelp),
    isOutdated &&
      h("div", { key: "conflict", class: "conflict", role: "alert" }, h("p", {}, say.conflict), h("pre", { tabindex: 0, lang }, current.text)),
    h("input", { name: "heading", required: true, maxlength: 150, lang, "aria-label": say.heading }),
    h("textarea", { name: "text", required: true, lang, "aria-label": say.text, "aria-describedby": "editor-help" }),
    current.sources.length > 0 &&
      h("details", {}, h("summary", {}, say.citable), h("ul", { class: "citable" }, current.sources.map(source))),
    h("div", { key: "buttons", class: "row" },
      h("p", { class: "problem", role: "alert" }),
      h("button", { type: "button", onclick: cancel }, say.discard),
      h("button", { class: "primary" }, isOutdated ? say.replace : say.save)));
}

function cancel() {
  keep(null);
  dialog.close();
}

form.oninput = () => {
  draft = { ...draft, heading: form.elements.heading.value, text: form.elements.text.value };
  keep(draft);
};

form.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !isComposing(event)) form.requestSubmit();
};

/** Returns whether the section has changed, in which case its new text is now shown beside the user's. */
async function showNewerText() {
  const known = current.text;
  current = await fetchSection(current.heading).catch((error) => {
    throw error.status === 422 ? new Refusal(422, say.gone) : error;
  });
  if (current.text === known) return false;
  draw();
  dialog.scrollTop = 0;
  return true;
}

onSubmit(form, async () => {
  const { heading, text } = draft;
  if (heading === current.heading && text === current.text) return cancel();
  try {
    await post(runPath(view.id, "/section"), { section: current.heading, before: current.text, heading, text });
  } catch (error) {
    if (error.status === 409 && (await showNewerText())) return;
    throw error;
  }
  cancel();
  reload();
});
