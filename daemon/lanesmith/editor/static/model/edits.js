// The edits that the pointer and the keyboard share.

import { Refused } from "./document.js";
import { isHold, touching } from "./notes.js";
import { preferences } from "./preferences.js";

export const newNote = (lane, start, end = start) => ({ start, end, lane, locked: false });

/** Copies, `lanes` to the right and `shift` milliseconds later. */
export function moved(timing, notes, lanes, shift) {
  // Whole milliseconds drift off the grid when added up, so each time is snapped again.
  const later = (time) => {
    const divisor = shift && timing.divisorOf(time + shift);
    return divisor ? timing.snap(time + shift, divisor) : time + shift;
  };
  return notes.map((note) => ({
    ...note,
    lane: note.lane + lanes,
    start: later(note.start),
    end: later(note.end),
  }));
}

export const stretched = (note, end) => ({ ...note, end: Math.max(note.start, end) });

function selection(session) {
  if (!session.selected.size) throw new Refused("Select some notes first.");
  return [...session.selected];
}

export function moveSelection(session, lanes, ticks) {
  const notes = selection(session);
  const first = notes.reduce((earliest, note) => Math.min(earliest, note.start), Infinity);
  const shift = session.timing.step(first, preferences.snap, ticks) - first;
  session.edit("Move", notes, moved(session.timing, notes, lanes, shift));
}

export function stretchSelection(session, ticks) {
  const notes = selection(session);
  const changed = notes.map((note) =>
    stretched(note, session.timing.step(note.end, preferences.snap, ticks)),
  );
  if (ticks > 0 || notes.some(isHold)) session.edit("Stretch", notes, changed);
}

export function deleteSelection(session) {
  session.edit("Delete", selection(session), []);
}

export function toggleLocks(session) {
  const notes = selection(session);
  const locked = notes.some((note) => !note.locked);
  session.edit(
    locked ? "Lock" : "Unlock",
    notes,
    notes.map((note) => ({ ...note, locked })),
  );
}

/** The lane's note at the playhead, or else the tick where one would go. */
function atPlayhead(session, lane) {
  if (lane >= session.chart.keys) throw new Refused("There is no lane there.");
  const time = session.timing.snap(session.transport.time(), preferences.snap);
  const there = touching(session.document.notes, time - 1, time + 1).find(
    (note) => note.lane === lane,
  );
  return { time, there };
}

export function toggleNote(session, lane) {
  const { time, there } = atPlayhead(session, lane);
  if (there) session.edit("Delete", [there], []);
  else session.edit("Add", [], [newNote(lane, time)]);
}

export function selectNote(session, lane) {
  const { there } = atPlayhead(session, lane);
  if (!there) throw new Refused("That lane has no note at the playhead.");
  session.selectNotes(new Set(session.selected).add(there));
}
