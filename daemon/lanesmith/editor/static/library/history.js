// Undo and redo for what Lanesmith has done to files.

import { daemon } from "../daemon/connection.js";
import { button } from "../ui/controls.js";
import { counted, fill, h } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";

/** @import { Undone } from "protocol" */

/**
 * @param {string} verb
 * @param {Undone} outcome
 */
function tell(verb, { label, restored, removed, kept, homeless, only_copies, problems }) {
  /** @type {[string[], string][]} */
  const causes = [
    [kept, "had changed since, and stayed"],
    [homeless, "had no folder to go back to"],
    [only_copies, "stayed, as the only copy of the song"],
  ];
  const left = causes
    .filter(([files]) => files.length)
    .map(([files, cause]) => `${counted(files.length, "file")} ${cause}.`)
    .concat(problems);
  const changed = restored.length + removed.length > 0;
  const done = changed ? `${verb}: ${label}.` : `No file was changed for “${label}”.`;
  toast([done, ...left].join(" "), changed && !left.length ? "note" : "warning");
}

/**
 * Its `refresh()` reads the history again. `changed()` hears of each undo and redo.
 * @param {() => unknown} changed
 */
export function historyButtons(changed) {
  const element = h(".history");
  let shown = "";
  async function refresh() {
    const { changes, redo } = await daemon.call("history", { limit: 1 });
    if (shown === JSON.stringify([changes, redo])) return;
    shown = JSON.stringify([changes, redo]);
    /**
     * @param {"undo" | "redo"} iconName
     * @param {string} text
     * @param {() => Promise<void>} travel
     */
    const control = (iconName, text, travel) =>
      button(".quiet", iconName, h("span", {}, text), () => travel().finally(changed), text);
    fill(
      element,
      changes.map(({ id, label }) =>
        control("undo", `Undo: ${label}`, async () => {
          tell("Undone", await daemon.call("undo", { id }));
        }),
      ),
      redo &&
        control("redo", `Redo: ${redo.label}`, async () => {
          tell("Redone", await daemon.call("redo", {}));
        }),
    );
  }
  return Object.assign(element, { refresh });
}
