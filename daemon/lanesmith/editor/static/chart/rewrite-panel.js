// The right panel: the section, what to write in it, and the candidates to choose from.

import { lookForm, plainLook } from "../library/look-form.js";
import { Refused } from "../model/document.js";
import { formatTime, parseTime } from "../model/timing.js";
import { button, chips, field, group, jobBar, panel, slider, starBadge } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import {
  complete,
  countIn,
  discardCandidates,
  keepCandidate,
  regenerate,
  showCandidate,
} from "./rewriting.js";
import { askToTranslate } from "./translate.js";

/** @import { Preset } from "../library/look-form.js" */
/** @import { Note } from "../model/notes.js" */
/** @import { Candidates, Session } from "../model/session.js" */
/** @import { Option } from "../ui/controls.js" */

/** @param {Session} session */
function sectionFields(session) {
  const [from, to] = ["From", "To"].map((name) =>
    h("input", { type: "text", placeholder: name, "aria-label": name }),
  );
  const show = () => {
    [from.value, to.value] = session.range?.map((time) => formatTime(time)) ?? ["", ""];
  };
  /** @param {HTMLInputElement} typed */
  const select = (typed) => {
    const time = parseTime(typed.value);
    const songEnd = Math.ceil(session.length);
    // Until both are given, the section runs to that end of the song.
    const [start, end] = session.range ?? [0, songEnd];
    show();
    if (Number.isNaN(time))
      throw new Refused("Write a time such as 1:23.456, or paste a timestamp from osu!.");
    if (typed === to) {
      if (time <= start) throw new Refused(`To must come after From, ${formatTime(start)}.`);
      return session.selectRange(start, Math.min(time, songEnd));
    }
    if (time >= songEnd) throw new Refused(`The song ends at ${formatTime(songEnd)}.`);
    session.seek(time);
    // A start past the end takes the section along.
    session.selectRange(time, time < end ? end : Math.min(time + end - start, songEnd));
  };
  for (const input of [from, to]) input.addEventListener("change", () => select(input));
  /** @param {number} lane */
  const toggleLane = (lane) => {
    const lanes = new Set(session.lanes);
    if (!lanes.delete(lane)) lanes.add(lane);
    if (!lanes.size) throw new Refused("At least one lane has to be chosen.");
    const [start, end] = session.range ?? [0, 0];
    session.selectRange(start, end, lanes);
  };
  /** @type {Option<number>[]} */
  const options = session.everyLane.map((lane) => [
    lane,
    String(lane + 1),
    { "aria-label": `Lane ${lane + 1}` },
  ]);
  const lanes = chips(options, toggleLane);
  lanes.classList.add("wide", "lanes");
  session.watch(["selection"], () => {
    show();
    lanes.show((lane) => session.lanes.has(lane));
  });
  return [group("Time", from, to), group("Lanes", lanes)];
}

/** @param {Session} session */
function candidatePanel(session) {
  const list = h(".stack.tight");
  const remarks = h("p.hint.remark");
  const keep = button(
    ".primary",
    "check",
    "Keep",
    () => keepCandidate(session),
    "Keep the one shown (Enter)",
  );
  const discard = button(
    "",
    null,
    "Discard",
    () => discardCandidates(session),
    "Go back to the original (Esc)",
  );
  const hint = h("p.hint", {}, "← and → flip, even while it plays. T tests the one shown.");
  const element = panel("Candidates", list, remarks, hint, h(".row.even", {}, keep, discard));
  element.classList.add("highlight");
  /** @type {Candidates | null} */
  let listed = null;
  session.watch(["proposal"], () => {
    const { candidates } = session;
    element.hidden = !candidates;
    if (!candidates) return;
    if (listed !== candidates) {
      /**
       * @param {string} name
       * @param {number} index
       * @param {Note[]} notes
       * @param {number} stars
       */
      const row = (name, index, notes, stars) =>
        h(
          "button.candidate",
          { onclick: () => showCandidate(session, index), title: "The section's notes and stars" },
          h("b", {}, name),
          h("span.faint", {}, `${countIn(notes, candidates.ranges)} notes`),
          starBadge(stars),
        );
      fill(
        list,
        row("Original", -1, session.document.notes, candidates.stars),
        candidates.list.map((take, at) =>
          row(`Take ${at + 1}`, at, take.notes, take.section_stars),
        ),
      );
      listed = candidates;
      element.scrollIntoView({ block: "nearest" });
    }
    for (const [at, row] of [...list.children].entries()) {
      row.ariaPressed = String(at - 1 === candidates.shown);
    }
    remarks.textContent = candidates.list[candidates.shown]?.remarks.join(" ") ?? "";
  });
  return element;
}

/**
 * The element's `regenerate(direction)` is for the shortcuts: 1 is harder, -1 easier.
 * @param {Session} session
 * @param {Preset[]} presets
 */
export function rewritePanel(session, presets) {
  const form = lookForm(presets, plainLook(), {
    neutral: "As it is",
    own: () => session.chart.path,
  });
  let step = 0.5;
  const run = (/** @type {number} */ direction) => regenerate(session, form.look, direction * step);
  const actions = [
    button("", "down", "Easier", () => run(-1), "Regenerate it easier (E)"),
    button("", "up", "Harder", () => run(1), "Regenerate it harder (H)"),
    button(".primary", "spark", "Regenerate", () => run(0), "Write the section anew (R)"),
  ];
  const stepSlider = slider("By", {
    min: 0.25,
    max: 3,
    step: 0.25,
    value: step,
    format: (value) => `${value}★`,
    change: (value) => {
      step = value;
    },
  });
  const progress = jobBar();
  const stars = h("input", { type: "number", min: 1, max: 10, step: 0.1, placeholder: "As it is" });
  /** @param {Parameters<typeof complete>[2]} part */
  const write = (part) =>
    complete(session, form.look, { ...part, stars: stars.value ? stars.valueAsNumber : null });
  const others = () => session.everyLane.filter((lane) => !session.lanes.has(lane));
  const writeLanes = () => {
    if (!others().length) throw new Refused("Under Lanes, switch off the ones to keep.");
    return write({ keep_lanes: others() });
  };
  const whole = [
    button(
      "",
      null,
      "Fill the gaps",
      () => write({}),
      "Write notes wherever there is music and none yet",
    ),
    button(
      "",
      null,
      "Continue from here",
      () => write({ from_ms: session.edgeAt(Math.floor(session.transport.time())) }),
      "Keep what is before the playhead, and write the rest in its manner",
    ),
    button(
      "",
      null,
      "Rewrite chosen lanes",
      writeLanes,
      "Keep the lanes that are switched off, and write the others",
    ),
    button(
      "",
      null,
      "Translate…",
      () => askToTranslate(session, presets),
      "A new difficulty with this rhythm, for other keys, stars or style",
    ),
  ];
  session.watch(["proposal"], () => {
    progress.show(session.job);
    for (const action of [...actions, ...whole]) action.disabled = Boolean(session.job);
  });
  const element = h(
    "aside.side",
    {},
    candidatePanel(session),
    panel(
      "Section",
      sectionFields(session),
      form,
      actions[2],
      h(".row.even", {}, actions[0], actions[1]),
      stepSlider,
    ),
    panel("Whole chart", field("Stars", stars), h(".pairs", {}, whole)),
  );
  return Object.assign(element, { regenerate: run, progress });
}
