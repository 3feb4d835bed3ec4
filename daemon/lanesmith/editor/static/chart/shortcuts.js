// The editor's keys. One table drives both the handler and the help.

import * as edits from "../model/edits.js";
import { lastEnd } from "../model/notes.js";
import { preferences } from "../model/preferences.js";
import { clamp, DIVISORS } from "../model/timing.js";
import { openDialog } from "../ui/controls.js";
import { h, isForControl } from "../ui/dom.js";
import { zoomBy } from "./field.js";
import { chooseTool, setSnap } from "./inspector.js";
import { discardCandidates, followCurves, keepCandidate, showCandidate } from "./rewriting.js";
import { RATES, setRate, togglePen, togglePlaying } from "./timeline.js";

/** @import { Session } from "../model/session.js" */

/**
 * @typedef {object} Actions What the keys and the header's buttons ask of the view.
 * @property {() => unknown} save
 * @property {() => unknown} exportOsz
 * @property {(direction: "undo" | "redo") => void} travel
 * @property {(direction: number) => unknown} regenerate
 * @property {() => void} testPlay
 * @property {() => void} focusField
 */

/** @type {Record<string, string>} */
const GLYPHS = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  " ": "Space",
  Escape: "Esc",
};
const DIGITS = [..."123456789"];

/** @param {KeyboardEvent} event */
function nameOf(event) {
  // By position, since Shift and some layouts put other signs on the digit keys.
  const digit = /^Digit([1-9])$/.exec(event.code)?.[1];
  // Letters of other alphabets go by position too.
  const letter =
    /^\p{L}$/u.test(event.key) &&
    (/[a-z]/i.test(event.key) ? event.key.toUpperCase() : event.code.slice(3));
  const typed = event.getModifierState("AltGraph") ? null : digit || letter;
  const key = typed || (GLYPHS[event.key] ?? event.key);
  if (event.getModifierState("AltGraph")) return key;
  const shift = event.shiftKey && (typed || event.key.length > 1 || event.key === " ");
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.altKey ? "Alt+" : ""}${shift ? "Shift+" : ""}${key}`;
}

/**
 * @param {number[]} values
 * @param {number} value
 * @param {number} step
 */
const neighbour = (values, value, step) =>
  values[clamp(values.indexOf(value) + step, 0, values.length - 1)];

/**
 * By group. An action gets the key's place in its list.
 * @param {Session} session
 * @param {Actions} actions
 * @returns {Record<string, [keys: string[], text: string, action: (at: number) => unknown][]>}
 */
function table(session, actions) {
  const { transport, timing } = session;
  /** @param {number} at */
  const sign = (at) => (at ? -1 : 1);
  /** @param {number} at */
  const tick = (at) => timing.step(transport.time(), preferences.snap, sign(at));
  /** @param {number} at */
  const bar = (at) =>
    timing.step(transport.time(), 1, sign(at) * timing.redAt(transport.time()).meter);
  /** @param {number} time */
  const extendTo = (time) => {
    session.checkEditable();
    const now = transport.time();
    const moving = session.range?.indexOf(session.edgeAt(now)) ?? -1;
    const anchor = session.range?.[1 - moving] ?? timing.snap(now, preferences.snap);
    session.seek(time);
    session.selectRange(Math.max(0, anchor), Math.round(transport.time()));
  };
  const backOut = () => {
    if (session.job) session.job.dismiss();
    else if (session.candidates) discardCandidates(session);
    else if (session.pen) togglePen(session, session.pen);
    else if (session.range || session.selected.size) session.selectNotes([]);
    else session.selectRange(0, 0, new Set(session.everyLane));
    actions.focusField();
  };
  return {
    "Getting around": [
      [["Space"], "Play or pause", () => togglePlaying(session)],
      [["↑", "↓"], "One snap on, or back", (at) => session.seek(tick(at))],
      [["PageUp", "PageDown"], "One bar on, or back", (at) => session.seek(bar(at))],
      [
        ["Home", "End"],
        "The start, or the last note",
        (at) => session.seek(at && lastEnd(session.shownNotes)),
      ],
      [["B"], "Back to the section's start", () => session.seek(session.markedRanges[0]?.[0] ?? 0)],
      [["+", "-", "="], "Zoom", (at) => zoomBy(session, at === 1 ? 0.8 : 1.25)],
      [
        [".", ","],
        "Faster, or slower",
        (at) => setRate(session, neighbour(RATES, transport.rate, sign(at))),
      ],
      [["T"], "Test-play the section, or from here", actions.testPlay],
    ],
    Sections: [
      [["Shift+↑", "Shift+↓"], "Select by snaps", (at) => extendTo(tick(at))],
      [["Shift+PageUp", "Shift+PageDown"], "Select by bars", (at) => extendTo(bar(at))],
      [["Ctrl+A"], "Select everything", () => session.selectRange(0, Math.ceil(session.length))],
      [
        ["R", "H", "E"],
        "Regenerate: same, harder, easier",
        (at) => actions.regenerate([0, 1, -1][at]),
      ],
      [
        ["→", "←"],
        "Flip between candidates",
        (at) => session.candidates && showCandidate(session, session.candidates.shown + sign(at)),
      ],
      [["Enter"], "Keep the one shown", () => keepCandidate(session)],
      [["Esc"], "Cancel, discard or deselect", backOut],
      [["X"], "Erase drawn curves", () => togglePen(session, "erase")],
      [
        ["D", "F"],
        "Draw a curve, and follow it",
        (at) => (at ? followCurves(session) : togglePen(session, "draw")),
      ],
    ],
    Notes: [
      [
        ["Q", "W"],
        "Section tool, or note tool",
        (at) => chooseTool(session, at ? "notes" : "section"),
      ],
      [
        ["]", "["],
        "Finer snap, or coarser",
        (at) => setSnap(session, neighbour(DIVISORS, preferences.snap, sign(at))),
      ],
      [DIGITS, "Add or remove a note at the playhead", (lane) => edits.toggleNote(session, lane)],
      [
        DIGITS.map((digit) => `Shift+${digit}`),
        "Select the note at the playhead",
        (lane) => edits.selectNote(session, lane),
      ],
      [
        ["Ctrl+↑", "Ctrl+↓"],
        "Move later, or earlier",
        (at) => edits.moveSelection(session, 0, sign(at)),
      ],
      [["Ctrl+→", "Ctrl+←"], "Move a lane", (at) => edits.moveSelection(session, sign(at), 0)],
      [
        ["Alt+↑", "Alt+↓"],
        "Stretch, or shorten",
        (at) => edits.stretchSelection(session, sign(at)),
      ],
      [["Delete", "Backspace"], "Delete", () => edits.deleteSelection(session)],
      [["L"], "Lock or unlock", () => edits.toggleLocks(session)],
    ],
    "The chart": [
      [["Ctrl+Z"], "Undo", () => actions.travel("undo")],
      [["Ctrl+Y", "Ctrl+Shift+Z"], "Redo", () => actions.travel("redo")],
      [["Ctrl+S"], "Save", actions.save],
      [["?"], "This list", () => showShortcuts(session, actions)],
    ],
  };
}

/**
 * @param {Session} session
 * @param {Actions} actions
 */
export function showShortcuts(session, actions) {
  /** @param {string} key */
  const kbd = (key) => h("kbd", {}, key);
  /** @param {string[]} keys */
  const keysOf = (keys) =>
    keys.length > 3 ? [kbd(keys[0]), "…", kbd(keys[keys.length - 1])] : keys.map(kbd);
  const groups = Object.entries(table(session, actions)).map(([name, rows]) =>
    h(
      "section",
      {},
      h("h3", {}, name),
      rows.map(([keys, text]) => h(".row.spread", {}, text, h("span.keys", {}, keysOf(keys)))),
    ),
  );
  openDialog("Keys", h(".shortcuts", {}, groups));
}

/**
 * @param {Session} session
 * @param {Actions} actions
 * @param {AbortSignal} signal
 */
export function listenForShortcuts(session, actions, signal) {
  const rows = Object.values(table(session, actions)).flat();
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    if (session.testing || !event.key || isForControl(event)) return;
    const name = nameOf(event);
    const [keys, , action] = rows.find(([each]) => each.includes(name)) ?? [];
    if (!keys || !action) return;
    event.preventDefault();
    action(keys.indexOf(name));
  };
  addEventListener("keydown", onKey, { signal });
}
