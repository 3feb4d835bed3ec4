// The left panel: editing tools, and the chart's style and problems.

import { AXES, AXIS_NAMES, percent } from "../model/axes.js";
import { deleteSelection, toggleLocks } from "../model/edits.js";
import { preferences, setPreferences } from "../model/preferences.js";
import { DIVISORS, formatTime } from "../model/timing.js";
import { button, chips, dropdown, field, iconButton, panel } from "../ui/controls.js";
import { counted, fill, h, icon } from "../ui/dom.js";
import { zoomBy } from "./field.js";
import { volumeSliders } from "./timeline.js";

/** @import { Problem } from "protocol" */
/** @import { Axis } from "../model/axes.js" */
/** @import { Session } from "../model/session.js" */

const PROBLEMS_LISTED = 100;

const HINTS = {
  section: "Drag to select a section. Hold Shift to take only the lanes you cross.",
  notes: "Click to add, drag up for a hold. Drag a note or its tail. Right-click deletes.",
};

/**
 * @param {Session} session
 * @param {Session["tool"]} tool
 */
export const chooseTool = (session, tool) =>
  session.update({ tool, sketch: null }, "controls", "sketch");

/**
 * @param {Session} session
 * @param {number} snap
 */
export function setSnap(session, snap) {
  setPreferences({ snap });
  session.changed("controls", "view");
}

/** @param {Session} session */
function tools(session) {
  const choice = chips(
    [
      ["section", [icon("section"), "Section"], { title: "Select a section (Q)" }],
      ["notes", [icon("pencil"), "Notes"], { title: "Add and move notes (W)" }],
    ],
    (/** @type {Session["tool"]} */ tool) => chooseTool(session, tool),
  );
  choice.classList.add("wide");
  const hint = h("p.hint");
  const snap = dropdown(
    DIVISORS.map((divisor) => [divisor, `1/${divisor}`]),
    preferences.snap,
    (value) => setSnap(session, Number(value)),
  );
  const zoom = [
    iconButton("minus", "Zoom out (-)", () => zoomBy(session, 0.8)),
    iconButton("plus", "Zoom in (+)", () => zoomBy(session, 1.25)),
  ];
  const lockText = h("span");
  const lock = button(
    "",
    "lock",
    lockText,
    () => toggleLocks(session),
    "Locked notes survive regeneration (L)",
  );
  const remove = button(
    "",
    "trash",
    "Delete",
    () => deleteSelection(session),
    "Delete the selected notes (Del)",
  );
  session.watch(["controls"], () => {
    choice.show((tool) => tool === session.tool);
    hint.textContent = HINTS[session.tool];
    snap.value = String(preferences.snap);
  });
  session.watch(["selection"], () => {
    const notes = [...session.selected];
    lock.disabled = remove.disabled = !notes.length;
    lockText.textContent = notes.length && notes.every((note) => note.locked) ? "Unlock" : "Lock";
  });
  return panel(
    "Edit",
    choice,
    hint,
    h(".row", {}, field("Snap", snap), zoom),
    h(".row.even", {}, lock, remove),
  );
}

/** @param {Session} session */
function style(session) {
  const meters = h(".meters");
  session.watch(["analysis"], () => {
    /** @param {Axis} axis */
    const meter = (axis) => {
      const { name, colour, about } = AXES[axis];
      const share = session.analysis.style[axis] ?? 0;
      const properties = { title: about, "--colour": colour, "--share": share };
      return h(".meter", properties, h("span", {}, name), h("i"), h("span", {}, percent(share)));
    };
    fill(meters, AXIS_NAMES.map(meter));
  });
  return panel("Style", meters);
}

/** @param {Session} session */
function problems(session) {
  const list = h(".problems");
  /** @param {Problem} problem */
  const row = ({ message, time_ms: time, severity }) =>
    time === null
      ? h(`.finding.${severity}`, {}, message)
      : h(
          `button.finding.${severity}`,
          { onclick: () => session.seek(time) },
          h("time", {}, formatTime(time)),
          " ",
          message,
        );
  /** @param {Problem[]} found */
  const rows = (found) => [
    ...found.slice(0, PROBLEMS_LISTED).map(row),
    found.length > PROBLEMS_LISTED && h("p.hint", {}, `and ${found.length - PROBLEMS_LISTED} more`),
  ];
  const count = h("summary", { title: "Soft advice, such as the ranking guidelines" });
  const warningList = h(".problems");
  const ontoggle = () => session.update({ showsWarnings: warnings.open }, "analysis");
  /** @type {HTMLDetailsElement} */
  const warnings = h("details", { ontoggle }, count, warningList);
  session.watch(["analysis"], () => {
    const [serious, soft] = ["problem", "warning"].map((severity) =>
      session.analysis.problems.filter((found) => found.severity === severity),
    );
    fill(list, serious.length ? rows(serious) : h("p.clean", {}, icon("check"), "None found"));
    fill(warningList, session.showsWarnings && rows(soft));
    count.textContent = counted(soft.length, "warning");
    warnings.hidden = !soft.length;
  });
  return panel("Problems", list, warnings);
}

/** @param {Session} session */
export function inspector(session) {
  const sound = h(".stack");
  session.watch(["controls"], () => fill(sound, volumeSliders(session)));
  return h(
    "aside.side",
    {},
    tools(session),
    panel("Sound", sound),
    style(session),
    problems(session),
  );
}
