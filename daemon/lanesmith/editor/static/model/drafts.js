// Unsaved work, undo history, locks and drawn curves, kept in the browser under the chart's path.

/** @import { ChartDocument, StoredDocument } from "./document.js" */
/** @import { Drawing } from "./drawing.js" */

/**
 * @typedef {object} DraftFacts
 * @property {string} hash Of the file that the edits began from.
 * @property {boolean} unsaved
 * @property {string} title
 * @property {string} version
 * @property {string | null} [base] That file's snapshot, while there is unsaved work.
 * @property {boolean} [hasSounds] The first release stored notes without theirs.
 * @property {Drawing} [drawing]
 */
/** @typedef {DraftFacts & StoredDocument} Draft */

const PREFIX = "lanesmith.draft.1:";
// Browsers give a page about 5 MB, so only the latest undo steps are stored.
const HISTORY_NOTES = 8000;

/** @param {string} path */
export const draftKey = (path) => PREFIX + path;

/** @param {string} path */
export const draftText = (path) => localStorage.getItem(draftKey(path));

/**
 * @param {string} path
 * @returns {Draft | null}
 */
export const readDraft = (path) => JSON.parse(draftText(path) ?? "null");

/** @param {string} path */
export const dropDraft = (path) => localStorage.removeItem(draftKey(path));

export function allDrafts() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .flatMap((key) => {
      const path = key.slice(PREFIX.length);
      const draft = readDraft(path);
      return draft ? [{ path, ...draft }] : [];
    });
}

/**
 * Returns whether there was room. Drafts of saved charts give way; unsaved work never does.
 * @param {string} path
 * @param {DraftFacts} facts
 * @param {ChartDocument} document
 */
export function writeDraft(path, facts, document) {
  /** @param {number} budget */
  const write = (budget) =>
    tryToStore(path, JSON.stringify({ ...facts, ...document.store(budget) }));
  if (write(HISTORY_NOTES)) return true;
  for (const draft of allDrafts()) if (!draft.unsaved) dropDraft(draft.path);
  return write(HISTORY_NOTES) || write(0);
}

/**
 * Follows a renamed chart. Returns false if other work is in the way, or there is no room.
 * @param {string} oldPath
 * @param {string} newPath
 */
export function moveDraft(oldPath, newPath) {
  const text = draftText(oldPath);
  if (text === null) return true;
  if (readDraft(newPath)?.unsaved) return false;
  dropDraft(oldPath); // first, since there may be no room for two
  if (tryToStore(newPath, text)) return true;
  tryToStore(oldPath, text);
  return false;
}

/**
 * @param {string} path
 * @param {string} text
 */
function tryToStore(path, text) {
  try {
    localStorage.setItem(draftKey(path), text);
    return true;
  } catch (error) {
    if (error instanceof DOMException && error.name === "QuotaExceededError") return false;
    throw error;
  }
}
