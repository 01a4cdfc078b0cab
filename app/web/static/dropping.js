// Files that are dropped on the page or picked, each with its path inside what was dropped.

import { byId } from "./dom.js";

const hasFiles = (event) => event.dataTransfer?.types.includes("Files");
const promised = (call) => new Promise(call);

/** A file that cannot be opened, and a hidden folder, have a path and no `file`. */
async function filesIn(entry) {
  const path = entry.fullPath.slice(1);
  if (entry.name.startsWith(".")) return [{ path }];
  try {
    if (entry.isFile) return [{ path, file: await promised((done, fail) => entry.file(done, fail)) }];
    const reader = entry.createReader();
    const found = [];
    // A folder is listed a hundred entries at a time.
    for (let batch; (batch = await promised((done, fail) => reader.readEntries(done, fail))).length; ) {
      for (const child of batch) found.push(await filesIn(child));
    }
    return found.flat();
  } catch {
    return [{ path }];
  }
}

/** `accepts` says whether the screen takes files now. A drop that nobody takes must still not replace the page. */
export function onDrop(accepts, take) {
  const veil = byId("drop-veil");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = accepts() ? "copy" : "none";
    veil.hidden = !accepts();
  });
  addEventListener("dragleave", (event) => (veil.hidden ||= !event.relatedTarget));
  addEventListener("drop", async (event) => {
    veil.hidden = true;
    if (!hasFiles(event)) return;
    event.preventDefault();
    if (!accepts()) return;
    // The items can be read only until the first wait.
    const dropped = [...event.dataTransfer.items].filter(({ kind }) => kind === "file").map((item) => {
      const entry = item.webkitGetAsEntry();
      const file = item.getAsFile();
      return entry ? filesIn(entry) : { path: file.name, file };
    });
    take((await Promise.all(dropped)).flat());
  });
}

/** Buttons say which picker they open in `data-pick`. */
export function onPick(take) {
  document.addEventListener("click", ({ target }) => byId(target.closest("[data-pick]")?.dataset.pick)?.click());
  for (const picker of [byId("pick-files"), byId("pick-folder")]) {
    picker.onchange = () => {
      const picked = [...picker.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
      picker.value = "";
      take(picked);
    };
  }
}
