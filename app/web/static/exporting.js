// Copies or downloads the open run's report, or any of its answers.

import { currentRun } from "./address.js";
import { byId, h } from "./dom.js";
import { attempt, clearProblem, onSubmit } from "./forms.js";
import { words } from "./language.js";
import { Refusal, request, runPath } from "./server.js";

const DOWNLOAD_MS = 60_000;
const CONFIRMATION_MS = 2000;
const dialog = byId("export-dialog");
/** The number of the question whose answer is exported, or null for the run's report or latest answer. */
let exported = null;

function fetchAs(format, answer) {
  return request(runPath(currentRun(), `/export/${format}${answer === null ? "" : `?answer=${answer}`}`));
}

function openExport(answer) {
  exported = answer;
  clearProblem(dialog);
  dialog.showModal();
}

/** A page that is not on localhost or HTTPS has no clipboard object, but may still answer the copy command. */
function copyByCommand(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied) throw new Refusal(0, words.notCopied);
}

async function copy(answer) {
  const text = fetchAs("md", answer).then((response) => response.text());
  try {
    // Safari allows this only during the click, so it is handed the text as a promise.
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": text.then((own) => new Blob([own], { type: "text/plain" })) })]);
  } catch {
    copyByCommand(await text);
  }
}

/** `answer` is the number of its question, or null for the report. */
export function copyAndExport(answer) {
  const kind = answer === null ? "report" : "answer";
  const onCopy = ({ currentTarget: button }) =>
    attempt(button, byId("run-problem"), async () => {
      await copy(answer);
      const said = button.parentNode.lastChild;
      said.textContent = words.copied;
      setTimeout(() => (said.textContent = ""), CONFIRMATION_MS);
    });
  return h("div", { class: "take" },
    h("button", { class: "plain", "data-icon": "copy", "aria-label": words.copyThis[kind], onclick: onCopy }, words.copy),
    h("button", { class: "plain", "data-icon": "download", "aria-label": words.exportThis[kind], onclick: () => openExport(answer) }, words.export),
    h("small", { role: "status" }));
}

export function onExport(latestAnswer) {
  byId("export").onclick = () => openExport(latestAnswer());
}

onSubmit(byId("formats"), async (button) => {
  const response = await fetchAs(button.value, exported);
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_MS);
  dialog.close();
});
