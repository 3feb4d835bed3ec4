// The curves that the user has drawn, bar by bar. Neighbouring bars of one curve make a stroke.

import { CHANNELS } from "./axes.js";
import { SAME_TIME_MS } from "./timing.js";

/** @import { Stroke } from "protocol" */
/** @import { Channel } from "./axes.js" */
/** @import { Pair } from "./timing.js" */

/** @typedef {[start: number, end: number, value: number]} DrawnBar */
/** @typedef {Partial<Record<Channel, DrawnBar[]>>} Drawing */

/**
 * With `bars` in place of whatever `channel` had between their ends.
 * @param {Drawing} drawing
 * @param {Channel} channel
 * @param {DrawnBar[]} bars
 * @returns {Drawing}
 */
export function drawnOver(drawing, channel, bars) {
  const rest = outside(drawing[channel] ?? [], bars[0][0], bars[bars.length - 1][1] - 1);
  return { ...drawing, [channel]: [...rest, ...bars].sort(([a], [b]) => a - b) };
}

/**
 * Without any curve's bars between two times.
 * @param {Drawing} drawing
 * @param {number} from
 * @param {number} to
 * @returns {Drawing}
 */
export const erased = (drawing, from, to) =>
  Object.fromEntries(
    Object.entries(drawing).map(([channel, bars]) => [channel, outside(bars, from, to)]),
  );

/**
 * @param {DrawnBar[]} bars
 * @param {number} from
 * @param {number} to
 */
const outside = (bars, from, to) => bars.filter(([start, end]) => end <= from || start > to);

/** @param {Drawing} drawing */
export function strokesOf(drawing) {
  /** @type {Stroke[]} */
  const strokes = [];
  for (const channel of CHANNELS) {
    for (const [start, end, value] of drawing[channel] ?? []) {
      // A bar's first note may be written a little before the bar line.
      const [start_ms, end_ms] = [start - SAME_TIME_MS, end - SAME_TIME_MS];
      const last = strokes.at(-1);
      /** @type {Pair} */
      const point = [(start + end) / 2, value];
      if (last?.channel === channel && start_ms - last.end_ms <= SAME_TIME_MS) {
        last.end_ms = end_ms;
        last.points.push(point);
      } else strokes.push({ channel, start_ms, end_ms, points: [point] });
    }
  }
  return strokes;
}
