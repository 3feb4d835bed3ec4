// The edits that the pointer and the keyboard share.

import { Refused } from "./document.js";
import { inTheWay, isHold } from "./notes.js";
import { preferences } from "./preferences.js";
import { SAME_TIME_MS } from "./timing.js";

/** @import { Note } from "./notes.js" */
/** @import { Session } from "./session.js" */
/** @import { Timing } from "./timing.js" */

/**
 * @param {number} lane
 * @param {number} start
 * @returns {Note}
 */
export const newNote = (lane, start, end = start) => ({
  start,
  end,
  lane,
  locked: false,
  sound: "",
});

/**
 * Copies, `lanes` to the right, and later by as many beats as lie between two times.
 * @param {Timing} timing
 * @param {Note[]} notes
 * @param {number} lanes
 * @param {number} from
 * @param {number} to
 */
export function moved(timing, notes, lanes, from, to) {
  /** @param {number} time */
  const position = (time) => timing.position(time, preferences.snap);
  const apart = position(to) - position(from);
  // A stray note that leads a group must not pull the others off their ticks.
  const ticks = notes.length > 1 && !timing.divisorOf(from) ? Math.round(apart) : apart;
  /** @param {number} time */
  const later = (time) => (ticks ? timing.timeAt(position(time) + ticks, preferences.snap) : time);
  return notes.map((note) => ({
    ...note,
    lane: note.lane + lanes,
    start: later(note.start),
    end: later(note.end),
  }));
}

/**
 * @param {Note} note
 * @param {number} end
 */
export function stretched(note, end) {
  if (Math.abs(end - note.end) <= SAME_TIME_MS) return note;
  return { ...note, end: end - note.start > SAME_TIME_MS ? end : note.start };
}

/** @param {Session} session */
function selection(session) {
  if (!session.selected.size) throw new Refused("Select some notes first.");
  return [...session.selected];
}

/**
 * @param {Session} session
 * @param {number} lanes
 * @param {number} ticks
 */
export function moveSelection(session, lanes, ticks) {
  const notes = selection(session);
  const first = notes.reduce((earliest, note) => Math.min(earliest, note.start), Infinity);
  const to = ticks ? session.timing.step(first, preferences.snap, ticks) : first;
  session.edit("Move", notes, moved(session.timing, notes, lanes, first, to));
}

/**
 * @param {Session} session
 * @param {number} ticks
 */
export function stretchSelection(session, ticks) {
  const notes = selection(session);
  const changed = notes.map((note) =>
    stretched(note, session.timing.step(note.end, preferences.snap, ticks)),
  );
  if (ticks > 0 || notes.some(isHold)) session.edit("Stretch", notes, changed);
}

/** @param {Session} session */
export function deleteSelection(session) {
  session.edit("Delete", selection(session), []);
}

/** @param {Session} session */
export function toggleLocks(session) {
  const notes = selection(session);
  const locked = notes.some((note) => !note.locked);
  session.edit(
    locked ? "Lock" : "Unlock",
    notes,
    notes.map((note) => ({ ...note, locked })),
  );
}

/**
 * The lane's note at the playhead, or else the tick where one would go.
 * @param {Session} session
 * @param {number} lane
 */
function atPlayhead(session, lane) {
  if (lane >= session.chart.keys) throw new Refused("There is no lane there.");
  const time = session.timing.snap(session.transport.time(), preferences.snap);
  const [there] = inTheWay(session.document.notes, newNote(lane, time));
  return { time, there };
}

/**
 * @param {Session} session
 * @param {number} lane
 */
export function toggleNote(session, lane) {
  const { time, there } = atPlayhead(session, lane);
  if (there) session.edit("Delete", [there], []);
  else session.edit("Add", [], [newNote(lane, time)]);
}

/**
 * @param {Session} session
 * @param {number} lane
 */
export function selectNote(session, lane) {
  const { there } = atPlayhead(session, lane);
  if (!there) throw new Refused("That lane has no note at the playhead.");
  session.selectNotes(new Set(session.selected).add(there));
}
