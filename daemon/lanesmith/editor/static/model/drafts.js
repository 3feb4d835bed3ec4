// Unsaved work, undo history and locks, kept in the browser under the chart's path.

const PREFIX = "lanesmith.draft.1:";
// Browsers give a page about 5 MB, so only the latest undo steps are stored.
const HISTORY_NOTES = 8000;

export const draftKey = (path) => PREFIX + path;

/** {hash, unsaved, title, notes, done, undone}, where `hash` is of the file that was edited. */
export const readDraft = (path) => JSON.parse(localStorage.getItem(draftKey(path)));

export const dropDraft = (path) => localStorage.removeItem(draftKey(path));

export function allDrafts() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => ({ path: key.slice(PREFIX.length), ...JSON.parse(localStorage.getItem(key)) }));
}

/** Returns whether there was room. Drafts of saved charts give way; unsaved work never does. */
export function writeDraft(path, facts, document) {
  const write = (budget) => {
    try {
      localStorage.setItem(draftKey(path), JSON.stringify({ ...facts, ...document.store(budget) }));
      return true;
    } catch (error) {
      if (error.name !== "QuotaExceededError") throw error;
      return false;
    }
  };
  if (write(HISTORY_NOTES)) return true;
  for (const draft of allDrafts()) if (!draft.unsaved) dropDraft(draft.path);
  return write(HISTORY_NOTES) || write(0);
}
