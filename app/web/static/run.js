// The open run: its state, its controls and its two panes.

import { clearActivity, showActivity } from "./activity.js";
import { onApprovalSent, showApproval } from "./approval.js";
import { closeCitation, refreshCitation } from "./citation.js";
import { byId, h, render } from "./dom.js";
import { onExport } from "./exporting.js";
import { onFollowUpSent, showFollowUp } from "./follow-up.js";
import { attempt } from "./forms.js";
import { languageOf, words } from "./language.js";
import { translatedError } from "./messages.js";
import { showMeter } from "./meter.js";
import { refreshRuns } from "./past-runs.js";
import { onPlanSent, showPlan } from "./plan.js";
import { keepingPlace } from "./reading-place.js";
import { showRunSources } from "./run-sources.js";
import { post, runPath } from "./server.js";
import { showSteering, steering } from "./steer.js";
import { thread } from "./thread.js";
import { Watch, isBusy } from "./watch.js";

const topic = byId("topic");
let watch = null;
let shown = null;
/** The number of the question that was just sent from here, to scroll to when it shows. */
let awaited = 0;
/** Where the result was scrolled to when a narrow screen gave its place to the activity. */
let readTo = 0;

export function openRun(id) {
  watch?.stop();
  clear();
  showPane("result");
  watch = id ? new Watch(id, show, showRefusal) : null;
  watch?.start();
  if (id) topic.focus({ preventScroll: true });
}

/** A run at rest sends nothing, so the list tells when another tab or process has changed it. */
export function catchUp(runs) {
  if (!watch || watch.active || !shown || document.hidden) return;
  const listed = runs.find(({ id }) => id === watch.id);
  if (listed?.updated !== shown.updated || listed.state === "running") watch.start();
}

function clear() {
  shown = null;
  awaited = 0;
  closeCitation();
  clearActivity();
  showPlan(null);
  showApproval(null);
  showFollowUp(null);
  showSteering(null);
  showMeter(null);
  showRunSources(null);
  delete byId("state").dataset.state;
  for (const id of ["topic", "state", "banner", "follow-up-banner", "run-problem", "thread"]) render(byId(id));
  for (const id of ["stop", "resume", "undo", "export", "delete", "panes", "activity"]) byId(id).hidden = true;
}

function show(view) {
  const before = shown;
  const focused = document.activeElement;
  const { question } = view.exchanges[0];
  shown = view;
  document.title = `${(view.report?.title ?? question).slice(0, 80)} – WebThinker`;
  render(topic, question);
  topic.lang = languageOf(question, view.chinese);
  byId("run").dataset.state = byId("state").dataset.state = view.state;
  render(byId("state"), words.states[view.state]);
  byId("stop").hidden = view.state !== "running";
  byId("resume").hidden = !["paused", "failed"].includes(view.state);
  showMeter(view);
  showRunSources(view);
  byId("undo").hidden = !view.canUndo || !["done", "budget"].includes(view.state);
  byId("export").hidden = !view.report && !view.exchanges.some(({ answer }) => answer);
  for (const id of ["delete", "panes", "activity"]) byId(id).hidden = false;
  // Beside the question that it is about, which after a long report is far from the top.
  const followedUp = view.exchanges.length > 1;
  keepingPlace(() => {
    render(byId("banner"), !followedUp && banner(view));
    render(byId("thread"), thread(view));
    render(byId("follow-up-banner"), followedUp && banner(view));
  });
  showPlan(view);
  showApproval(view);
  showFollowUp(view);
  showSteering(view);
  showActivity(view, !before);
  refreshCitation();
  if (awaited && view.exchanges.length >= awaited) {
    awaited = 0;
    [...byId("thread").querySelectorAll(".asked")].at(-1).scrollIntoView({ block: "center" });
  }
  if (!before && location.hash) byId(location.hash.slice(1))?.scrollIntoView();
  else if (view.state === "failed" && before?.state !== "failed") showCause(!before);
  if (document.hidden) watch.stop();
  if (!before || (before.state === view.state && before.canUndo === view.canUndo)) return;
  render(byId("run-problem"));
  refreshRuns();
  // A control that has done its work goes, and the keyboard must not be left at the top of the page.
  if (!focused.checkVisibility()) (byId("resume").hidden ? topic : byId("resume")).focus({ preventScroll: true });
}

function banner({ state, error }) {
  return words.advice[state] &&
    h("div", { class: `banner ${state}` },
      h("p", {}, words.advice[state]),
      state === "failed" && h("p", { class: "cause" }, translatedError(error)));
}

/** Whoever is reading further up when the run fails is left there. */
function showCause(justOpened) {
  const cause = byId("result").querySelector(".banner.failed");
  if (justOpened || cause.getBoundingClientRect().top < innerHeight) cause.scrollIntoView({ block: "nearest" });
}

function showRefusal({ status, message }) {
  const missing = [404, 422].includes(status);
  clear();
  showPane("result");
  topic.removeAttribute("lang");
  render(topic, missing ? words.missing : words.unreadable);
  render(byId("banner"), h("p", { class: "banner" }, missing ? words.missingHelp : message));
  byId("delete").hidden = missing;
}

function command(path) {
  return ({ currentTarget }) =>
    attempt(currentTarget, byId("run-problem"), async () => {
      await post(runPath(watch.id, path));
      watch?.start();
    });
}

function showPane(name) {
  byId("run").dataset.pane = name;
  for (const pane of ["result", "activity"]) byId(`show-${pane}`).ariaPressed = String(pane === name);
}

byId("stop").onclick = command("/stop");
byId("resume").onclick = command("/resume");
onExport(() => (shown.report ? null : shown.exchanges.findLastIndex(({ answer }) => answer)));
byId("undo").onclick = command("/undo");

byId("show-activity").onclick = () => {
  if (byId("run").dataset.pane === "result") readTo = scrollY;
  showPane("activity");
  if (isBusy(shown)) byId("activity").scrollTop = byId("activity").scrollHeight;
};

byId("show-result").onclick = () => {
  if (byId("run").dataset.pane === "result") return;
  showPane("result");
  scrollTo(0, readTo);
};

onPlanSent(() => watch?.start());

onApprovalSent(() => watch?.start());
steering.addEventListener("reload", () => watch?.start());
steering.addEventListener("redraw", () => shown && show(shown));
onFollowUpSent((isRemark) => {
  awaited = shown && !isRemark ? shown.exchanges.length + 1 : 0;
  watch?.start();
});

// A browser opens only six connections to a server, so a tab that nobody sees gives its own back.
document.addEventListener("visibilitychange", () => (document.hidden ? watch?.stop() : watch?.start()));
