// Steering the open run and working on its report: all that the rest of the page needs of that.

import { showEditor } from "./steer-editor.js";
import { showQuestion } from "./steer-question.js";
import { showRemarks } from "./steer-remarks.js";

export { withEditButtons } from "./steer-editor.js";
export { remarksOf, takesRemarks } from "./steer-remarks.js";
export { say as steerWords, steering } from "./steer-shared.js";
export { changesOf, shownReport, versionBar } from "./steer-versions.js";

/** `view` is null when no run is open. */
export function showSteering(view) {
  showQuestion(view);
  showRemarks(view);
  showEditor(view);
}
