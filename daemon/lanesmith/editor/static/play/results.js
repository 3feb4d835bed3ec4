// The score as it stands: beside the lanes during a play, and as a card after it.

import { JUDGEMENT_COLOURS } from "../draw/palette.js";
import { JUDGEMENTS } from "../model/judge.js";
import { preferences, setPreferences } from "../model/preferences.js";
import { clamp } from "../model/timing.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";

/** @import { Judge } from "../model/judge.js" */

const HITS_FOR_ADVICE = 20;
const NOTICEABLE_MS = 5;
/** @type {[number, string][]} */
const RANKS = [
  [0.95, "S"],
  [0.9, "A"],
  [0.8, "B"],
  [0.7, "C"],
  [0, "D"],
];

/** @param {Judge} judge */
function rank({ counts, accuracy }) {
  const [, , ...flaws] = counts;
  return flaws.some(Boolean) ? RANKS.find(([least]) => accuracy >= least)?.[1] : "SS";
}

/** @param {Judge} judge */
export function tally(judge) {
  /**
   * @param {string} name
   * @param {number} value
   * @param {string} colour
   */
  const row = (name, value, colour) =>
    h(".row.spread", {}, h("span", { "--colour": colour }, name), h("b", {}, value));
  return [
    h(".accuracy", {}, `${(Math.floor(judge.accuracy * 10000) / 100).toFixed(2)}%`),
    h(
      ".tally",
      {},
      JUDGEMENTS.map(({ name }, at) => row(name, judge.counts[at], JUDGEMENT_COLOURS[at])),
      row("Best combo", judge.bestCombo, "inherit"),
    ),
  ];
}

/** @param {Judge} judge */
export function results(judge) {
  const mean = Math.round(
    judge.errors.reduce((sum, { error }) => sum + error, 0) / judge.errors.length,
  );
  const offset = clamp(preferences.offset + mean, -300, 300);
  const adjust = button(".quiet", null, `Set offset to ${offset} ms`, () => {
    setPreferences({ offset });
    adjust.disabled = true;
  });
  return [
    h(".rank", {}, rank(judge)),
    tally(judge),
    judge.errors.length > 0 &&
      h("p.hint", {}, `On average ${Math.abs(mean)} ms ${mean < 0 ? "early" : "late"}`),
    judge.errors.length >= HITS_FOR_ADVICE && Math.abs(mean) >= NOTICEABLE_MS && adjust,
  ];
}
