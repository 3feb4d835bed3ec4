// Notes are {start, end, lane, locked}, in lists sorted by start and lane. Neither is ever changed
// in place, so a list's identity tells whether anything derived from it is still good.

import { firstIndex } from "./timing.js";

export const isHold = (note) => note.end > note.start;
export const inOrder = (a, b) => a.start - b.start || a.lane - b.lane || a.end - b.end;

export const unpack = (rows) =>
  rows.map(([start, end, lane, locked]) => ({ start, end, lane, locked: Boolean(locked) }));

/** As the protocol has them. */
export const pack = (notes) => notes.map(({ start, end, lane }) => [start, end, lane]);

export const packWithLocks = (notes) =>
  notes.map(({ start, end, lane, locked }) =>
    locked ? [start, end, lane, 1] : [start, end, lane],
  );

/** Whether two lists make the same chart. Locks are no part of a chart. */
export const sameChart = (a, b) =>
  a.length === b.length && a.every((note, index) => inOrder(note, b[index]) === 0);

export const collide = (a, b) => a.lane === b.lane && a.start <= b.end && b.start <= a.end;

/** The notes of `a` that `b` lacks. Both are sorted, and either may hold stacked notes. */
export function without(a, b) {
  let next = 0;
  return a.filter((note) => {
    while (next < b.length && inOrder(b[next], note) < 0) next++;
    const shared = next < b.length && inOrder(b[next], note) === 0;
    if (shared) next++;
    return !shared;
  });
}

export const patched = (notes, removed, added) =>
  without(notes, removed).concat(added).sort(inOrder);

const reaches = new WeakMap();

// For each note, the latest end so far. Unlike the ends themselves, it can be bisected.
function reach(notes) {
  if (!reaches.has(notes)) {
    let latest = -Infinity;
    reaches.set(
      notes,
      Float64Array.from(notes, (note) => (latest = Math.max(latest, note.end))),
    );
  }
  return reaches.get(notes);
}

export const lastEnd = (notes) => reach(notes).at(-1) ?? 0;

/** The notes that touch the span, holds that began earlier included. */
export function touching(notes, from, to) {
  const first = firstIndex(reach(notes), (end) => end >= from);
  const last = firstIndex(notes, (note) => note.start > to);
  return notes.slice(first, last).filter((note) => note.end >= from);
}

/** The notes with from <= start < to. */
export function starting(notes, from, to) {
  const at = (time) => firstIndex(notes, (note) => note.start >= time);
  return notes.slice(at(from), at(to));
}
