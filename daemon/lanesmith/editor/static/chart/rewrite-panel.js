// The right panel: the section, what to write in it, and the candidates to choose from.

import { lookForm } from "../library/look-form.js";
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

function sectionFields(session) {
  const show = () =>
    inputs.forEach(
      (input, end) => (input.value = session.range ? formatTime(session.range[end]) : ""),
    );
  const onchange = ({ target }) => {
    const [start, end] = inputs.map((input) => parseTime(input.value));
    if (Number.isNaN(parseTime(target.value))) {
      show();
      throw new Refused("Write a time such as 1:23.456, or paste a timestamp from osu!.");
    }
    if (start >= session.length) {
      show();
      throw new Refused(`The song ends at ${formatTime(session.length)}.`);
    }
    // Until both are given, the section runs to that end of the song.
    const to = Math.min(end > (start || 0) ? end : Infinity, Math.ceil(session.length));
    session.selectRange(start || 0, to);
    if (target === inputs[0]) session.seek(start);
  };
  const inputs = ["From", "To"].map((name) =>
    h("input", { type: "text", placeholder: name, onchange, "aria-label": name }),
  );
  const toggleLane = (lane) => {
    const lanes = new Set(session.lanes);
    if (!lanes.delete(lane)) lanes.add(lane);
    if (!lanes.size) throw new Refused("At least one lane has to be chosen.");
    session.selectRange(...(session.range ?? [0, 0]), lanes);
  };
  const options = Array.from({ length: session.chart.keys }, (_, lane) => [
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
  return [group("Time", inputs[0], inputs[1]), group("Lanes", lanes)];
}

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
  let listed = null;
  session.watch(["proposal"], () => {
    const { candidates } = session;
    element.hidden = !candidates;
    if (!candidates) return;
    if (listed !== candidates) {
      const row = (name, index, { notes, stars }) =>
        h(
          "button.candidate",
          { onclick: () => showCandidate(session, index) },
          h("b", {}, name),
          h("span.faint", {}, `${countIn(notes, candidates.ranges)} notes`),
          starBadge(stars),
        );
      const original = row("Original", -1, {
        notes: session.document.notes,
        stars: candidates.stars,
      });
      fill(
        list,
        original,
        candidates.list.map((each, index) => row(`Take ${index + 1}`, index, each)),
      );
      listed = candidates;
      element.parentElement.scrollTop = 0;
    }
    [...list.children].forEach((row, index) =>
      row.setAttribute("aria-pressed", index - 1 === candidates.shown),
    );
    remarks.textContent = candidates.list[candidates.shown]?.remarks.join(" ") ?? "";
  });
  return element;
}

/** The element's `regenerate(direction)` is for the shortcuts: 1 is harder, -1 easier. */
export function rewritePanel(session, presets) {
  const form = lookForm(presets, () => session.chart.path);
  let step = 0.5;
  const run = (direction) => regenerate(session, form.look, direction * step);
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
    change: (value) => (step = value),
  });
  const progress = jobBar();
  const stars = h("input", { type: "number", min: 1, max: 10, step: 0.1, placeholder: "As it is" });
  const write = (part) =>
    complete(session, form.look, { ...part, stars: stars.value ? stars.valueAsNumber : null });
  const others = () =>
    [...Array(session.chart.keys).keys()].filter((lane) => !session.lanes.has(lane));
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
      () => write({ from_ms: Math.floor(session.transport.time()) }),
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
