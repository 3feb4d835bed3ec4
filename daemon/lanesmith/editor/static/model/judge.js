// Scores a play as osu!lazer does: a hold's head and tail are judged apart.

import { isHold } from "./notes.js";

/** @import { Note } from "./notes.js" */

/**
 * @typedef {object} LaneState
 * @property {Note[]} notes
 * @property {number} next
 * @property {{note: Note, broken: boolean} | null} hold Its head is judged and its tail is not.
 * @property {number} hitAt
 */

// `windows` are milliseconds either side at OD 0, 5 and 10.
export const JUDGEMENTS = [
  { name: "Perfect", worth: 305, windows: [22.4, 19.4, 13.9] },
  { name: "Great", worth: 300, windows: [64, 49, 34] },
  { name: "Good", worth: 200, windows: [97, 82, 67] },
  { name: "Ok", worth: 100, windows: [127, 112, 97] },
  { name: "Meh", worth: 50, windows: [151, 136, 121] },
  { name: "Miss", worth: 0, windows: [188, 173, 158] },
];
const MEH = 4;
const MISS = 5;
const RELEASE_LENIENCE = 1.5;

/** @param {number} od */
export function hitWindows(od) {
  return JUDGEMENTS.map(({ windows: [easiest, middle, hardest] }) => {
    const edge = od > 5 ? hardest : easiest;
    return Math.floor(middle + ((edge - middle) * Math.abs(od - 5)) / 5) + 0.5;
  });
}

export class Judge {
  /**
   * Times are the chart's. At a slower `rate` the windows stay as long in real time.
   * @param {Note[]} notes
   * @param {number} keys
   * @param {number} od
   */
  constructor(notes, keys, od, rate = 1) {
    this.windows = hitWindows(od);
    this.rate = rate;
    this.counts = JUDGEMENTS.map(() => 0);
    this.combo = 0;
    this.bestCombo = 0;
    /** @type {{error: number, judgement: number}[]} Of each press that hit, in real milliseconds. */
    this.errors = [];
    /** @type {{judgement: number, time: number} | null} */
    this.latest = null;
    /** @type {Map<Note, "hit" | "held" | "dropped">} */
    this.states = new Map();
    /** @type {LaneState[]} */
    this.lanes = Array.from({ length: keys }, (_, lane) => ({
      notes: notes.filter((note) => note.lane === lane),
      next: 0,
      hold: null,
      hitAt: -Infinity,
    }));
  }

  get accuracy() {
    const judged = this.counts.reduce((sum, count) => sum + count);
    const earned = this.counts.reduce((sum, count, at) => sum + count * JUDGEMENTS[at].worth, 0);
    return judged ? earned / (judged * JUDGEMENTS[0].worth) : 1;
  }

  get finished() {
    return this.lanes.every((lane) => lane.next === lane.notes.length && !lane.hold);
  }

  /**
   * @param {number} laneIndex
   * @param {number} time
   */
  press(laneIndex, time) {
    this.advance(time);
    const lane = this.lanes[laneIndex];
    // Once the lane's following note is due, an earlier one can't take the press.
    while (lane.notes[lane.next + 1]?.start <= time) this.#judgeHead(lane, MISS, time);
    const note = lane.notes[lane.next];
    if (lane.hold && time < Math.min(lane.hold.note.end, note?.start ?? Infinity)) {
      this.states.set(lane.hold.note, "held");
      return;
    }
    if (!note) return;
    const error = (time - note.start) / this.rate;
    const judgement = this.#grade(error);
    if (judgement < 0) return;
    if (judgement !== MISS) this.errors.push({ error, judgement });
    this.#judgeHead(lane, judgement, time);
    if (lane.hold) this.states.set(note, "held");
  }

  /**
   * @param {number} laneIndex
   * @param {number} time
   */
  release(laneIndex, time) {
    this.advance(time);
    const lane = this.lanes[laneIndex];
    if (!lane.hold || this.states.get(lane.hold.note) !== "held") return;
    const judgement = this.#grade((time - lane.hold.note.end) / this.rate / RELEASE_LENIENCE);
    if (judgement >= 0) {
      this.#judgeTail(lane, lane.hold.broken ? Math.max(judgement, MEH) : judgement, time);
    } else {
      lane.hold.broken = true;
      this.states.set(lane.hold.note, "dropped");
      this.combo = 0;
    }
  }

  /**
   * Misses whatever can no longer be hit.
   * @param {number} time
   */
  advance(time) {
    const tooLate = this.windows[MEH] * this.rate;
    for (const lane of this.lanes) {
      while (time - lane.notes[lane.next]?.start > tooLate) this.#judgeHead(lane, MISS, time);
      if (lane.hold && time - lane.hold.note.end > tooLate * RELEASE_LENIENCE)
        this.#judgeTail(lane, MISS, time);
    }
  }

  // -1 when it is too early to count at all.
  /** @param {number} error */
  #grade(error) {
    return this.windows.findIndex((window) => Math.abs(error) <= window);
  }

  /**
   * @param {LaneState} lane
   * @param {number} judgement
   * @param {number} time
   */
  #judgeHead(lane, judgement, time) {
    this.#judgeTail(lane, MISS, time);
    const note = lane.notes[lane.next++];
    if (isHold(note)) lane.hold = { note, broken: judgement === MISS };
    this.#count(lane, note, judgement, time);
  }

  /**
   * @param {LaneState} lane
   * @param {number} judgement
   * @param {number} time
   */
  #judgeTail(lane, judgement, time) {
    if (lane.hold) this.#count(lane, lane.hold.note, judgement, time);
    lane.hold = null;
  }

  /**
   * @param {LaneState} lane
   * @param {Note} note
   * @param {number} judgement
   * @param {number} time
   */
  #count(lane, note, judgement, time) {
    const missed = judgement === MISS;
    this.states.set(note, missed ? "dropped" : "hit");
    this.counts[judgement]++;
    this.combo = missed ? 0 : this.combo + 1;
    this.bestCombo = Math.max(this.bestCombo, this.combo);
    this.latest = { judgement, time };
    if (!missed) lane.hitAt = time;
  }
}
