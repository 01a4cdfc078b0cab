// What the user has added to a request, and whether the model has been given it yet.

import { byId, h, render } from "./dom.js";
import { attempt } from "./forms.js";
import { languageOf } from "./language.js";
import { post, runPath } from "./server.js";
import { reload, say } from "./steer-shared.js";

/** Otherwise the box under the run sends a follow-up. */
export const takesRemarks = ({ state, answered }) => state === "running" || (!answered && ["paused", "failed"].includes(state));

function remark({ id, text, answers, waiting }, { chinese, state }) {
  const lang = languageOf(text, chinese);
  if (answers) {
    return h("li", { key: id, class: "answered" },
      h("p", { class: "quiet", lang: languageOf(answers, chinese) }, answers),
      text ? h("p", { lang }, text) : h("p", {}, say.skipped));
  }
  const whenWaiting = state === "running" ? say.waiting : say.waitingForResume;
  return h("li", { key: id, class: waiting ? "waiting" : "taken" },
    h("p", { lang }, text),
    h("small", {}, waiting ? whenWaiting : say.takenUp));
}

function list(remarks, view) {
  return remarks.length > 0 && h("ul", { class: "remarks", "aria-label": say.remarks }, remarks.map((each) => remark(each, view)));
}

/** While its question is open, a remark stands by the box that it was typed in, which may be far below the question. */
function isByTheBox({ waiting, answers, exchange }, { exchanges }) {
  return waiting || (!answers && exchange === exchanges.length - 1 && exchanges[exchange].outcome === "open");
}

/** Those that belong to the question with this number. */
export function remarksOf(view, place) {
  return list(view.steering.remarks.filter((each) => each.exchange === place && !isByTheBox(each, view)), view);
}

export function showRemarks(view) {
  const remarks = view?.steering.remarks.filter((each) => isByTheBox(each, view)) ?? [];
  // The run was stopped between its end and the follow-up that the remark would have become.
  const stranded = remarks.length > 0 && ["done", "budget"].includes(view.state);
  const takeUp = ({ currentTarget }) =>
    attempt(currentTarget, byId("run-problem"), () => post(runPath(view.id, "/resume")).then(reload));
  const place = byId("remarks");
  const before = place.querySelectorAll("li").length;
  render(place, list(remarks, view), stranded && h("button", { type: "button", onclick: takeUp }, say.takeUp));
  if (remarks.length > before) place.scrollTop = place.scrollHeight;
}
