// Notes come in lists sorted by start and lane. Neither a note nor a list is ever changed in place,
// so a list's identity tells whether anything derived from it is still good.

import { firstIndex, SAME_TIME_MS } from "./timing.js";

/** @typedef {{start: number, end: number, lane: number}} Place */
/** @typedef {Place & {locked: boolean, sound: string}} Note `sound` is as the daemon gives it. */
/** @typedef {[start: number, end: number, lane: number, locked?: number, sound?: string]} Row */

/** @param {Place} note */
export const isHold = (note) => note.end > note.start;

/**
 * @param {Place} a
 * @param {Place} b
 */
export const inOrder = (a, b) => a.start - b.start || a.lane - b.lane || a.end - b.end;

/**
 * @param {Row[]} rows
 * @returns {Note[]}
 */
export const unpack = (rows) =>
  rows.map(([start, end, lane, locked, sound = ""]) => ({
    start,
    end,
    lane,
    locked: Boolean(locked),
    sound,
  }));

/**
 * From the protocol's two lists.
 * @param {Row[]} rows
 * @param {string[]} sounds
 */
export const notesOf = (rows, sounds = []) =>
  unpack(rows.map(([start, end, lane], at) => [start, end, lane, 0, sounds[at]])).sort(inOrder);

/**
 * As the protocol has them.
 * @param {Note[]} notes
 * @returns {[number, number, number][]}
 */
export const pack = (notes) => notes.map(({ start, end, lane }) => [start, end, lane]);

/** @param {Note[]} notes */
export const soundsOf = (notes) => notes.map((note) => note.sound);

/**
 * As a draft has them.
 * @param {Note[]} notes
 * @returns {Row[]}
 */
export const packWhole = (notes) =>
  notes.map(({ start, end, lane, locked, sound }) => {
    if (sound) return [start, end, lane, Number(locked), sound];
    return locked ? [start, end, lane, 1] : [start, end, lane];
  });

/**
 * Short text that changes when a note's place or lock does.
 * @param {Note[]} notes
 */
export function fingerprint(notes) {
  let hash = 0;
  for (const { start, end, lane, locked } of notes) {
    for (const part of [start, end, lane, Number(locked)]) {
      hash = Math.imul(hash ^ (hash >>> 15) ^ part, 0x9e3779b1);
    }
  }
  return `${notes.length}.${hash}`;
}

/**
 * Whether two lists make the same chart. Locks are no part of a chart.
 * @param {Note[]} a
 * @param {Note[]} b
 */
export const sameChart = (a, b) =>
  a.length === b.length &&
  a.every((note, index) => inOrder(note, b[index]) === 0 && note.sound === b[index].sound);

/**
 * The other notes of its lane that a note overlaps or meets.
 * @param {Note[]} notes
 * @param {Note} note
 */
export const inTheWay = (notes, note) =>
  touching(notes, note.start - SAME_TIME_MS, note.end + SAME_TIME_MS).filter(
    (other) => other !== note && other.lane === note.lane,
  );

/**
 * The notes of `a` that `b` lacks. Both are sorted, and either may hold stacked notes.
 * @param {Note[]} a
 * @param {Note[]} b
 * @param {boolean} bySound Whether a note with another sound counts as another note.
 */
export function without(a, b, bySound = false) {
  let next = 0;
  return a.filter((note) => {
    while (next < b.length && inOrder(b[next], note) < 0) next++;
    const shared = next < b.length && inOrder(b[next], note) === 0;
    if (shared) next++;
    return !shared || (bySound && b[next - 1].sound !== note.sound);
  });
}

/**
 * The notes of `a` that `b` lacks, or has with another sound.
 * @param {Note[]} a
 * @param {Note[]} b
 */
export const unlike = (a, b) => without(a, b, true);

/**
 * @param {Note[]} notes
 * @param {Note[]} removed
 * @param {Note[]} added
 */
export const patched = (notes, removed, added) =>
  without(notes, removed).concat(added).sort(inOrder);

/** @type {WeakMap<Note[], Float64Array>} */
const reaches = new WeakMap();

// For each note, the latest end so far. Unlike the ends themselves, it can be bisected.
/** @param {Note[]} notes */
function reach(notes) {
  const known = reaches.get(notes);
  if (known) return known;
  const ends = Float64Array.from(notes, (note) => note.end);
  for (let at = 1; at < ends.length; at++) ends[at] = Math.max(ends[at], ends[at - 1]);
  reaches.set(notes, ends);
  return ends;
}

/** @param {Note[]} notes */
export const lastEnd = (notes) => reach(notes).at(-1) ?? 0;

/**
 * The notes that touch the span, holds that began earlier included.
 * @param {Note[]} notes
 * @param {number} from
 * @param {number} to
 */
export function touching(notes, from, to) {
  const first = firstIndex(reach(notes), (end) => end >= from);
  const last = firstIndex(notes, (note) => note.start > to);
  return notes.slice(first, last).filter((note) => note.end >= from);
}

/**
 * The notes with from <= start < to.
 * @param {Note[]} notes
 * @param {number} from
 * @param {number} to
 */
export function starting(notes, from, to) {
  /** @param {number} time */
  const at = (time) => firstIndex(notes, (note) => note.start >= time);
  return notes.slice(at(from), at(to));
}
