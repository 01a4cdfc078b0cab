// What was typed and not yet sent. A browser may refuse to store it, and the page then works without.

const PREFIX = "webthinker ";

export function loadDraft(name) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

/** An empty value removes it. */
export function saveDraft(name, value) {
  try {
    if (value) localStorage.setItem(PREFIX + name, JSON.stringify(value));
    else localStorage.removeItem(PREFIX + name);
  } catch (error) {
    console.warn("The draft cannot be stored, and will not survive a reload.", error);
  }
}

/** A draft of a run has the run's id as one of the words of its name. */
export function forgetDraftsOf(runId) {
  forget((name) => name.split(" ").slice(2).includes(runId));
}

export function forgetAllDrafts() {
  forget(() => true);
}

function forget(isMeant) {
  try {
    for (const name of Object.keys(localStorage)) if (name.startsWith(PREFIX) && isMeant(name)) localStorage.removeItem(name);
  } catch {
    // A browser that refuses storage has kept nothing.
  }
}
