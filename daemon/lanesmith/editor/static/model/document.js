// A chart's notes with their undo history.

import { inOrder, inTheWay, pack, packWhole, patched, unlike, unpack, without } from "./notes.js";

/** @import { Note, Row } from "./notes.js" */

/** @typedef {{label: string, removed: Note[], added: Note[]}} Step */
/** @typedef {[label: string, removed: Row[], added: Row[]]} StoredStep */
/** @typedef {{notes: Row[], done: StoredStep[], undone: StoredStep[]}} StoredDocument */

const UNDO_STEPS = 200;

/** An edit that can't be made. The message is fit to show. */
export class Refused extends Error {}

/** @param {Note[]} notes */
const crowding = (notes) => notes.reduce((sum, note) => sum + inTheWay(notes, note).length, 0);

export class ChartDocument {
  /** @type {Step[]} */
  done = [];
  /** @type {Step[]} */
  undone = [];

  /**
   * @param {number} keys
   * @param {Note[]} notes
   */
  constructor(keys, notes) {
    this.keys = keys;
    this.notes = notes;
  }

  /**
   * Swaps some notes for others as one step. Refuses notes that leave the field or overlap.
   * @param {string} label
   * @param {Note[]} removed
   * @param {Note[]} added
   */
  edit(label, removed, added) {
    const step = { label, removed: removed.toSorted(inOrder), added: added.toSorted(inOrder) };
    if (without(step.removed, this.notes).length) throw new Refused("Those notes have changed.");
    const rest = without(this.notes, step.removed);
    // Notes that move together may stay as close to each other as their mapper put them.
    let isBlocked = crowding(step.added) > crowding(step.removed);
    // A note that stays where it was, as when it is locked, is no worse than before.
    for (const note of without(step.added, step.removed)) {
      if (note.lane < 0 || note.lane >= this.keys) throw new Refused("There is no lane there.");
      if (note.start < 0) throw new Refused("Notes can't come before the song starts.");
      isBlocked ||= inTheWay(rest, note).length > 0;
    }
    if (isBlocked) throw new Refused("Another note is in the way.");
    this.#record(step, patched(rest, [], step.added));
  }

  /**
   * Takes a whole chart as one step. Notes that it shares with this one keep their locks.
   * @param {string} label
   * @param {Note[]} notes
   */
  replace(label, notes) {
    const step = { label, removed: unlike(this.notes, notes), added: unlike(notes, this.notes) };
    this.#record(step, patched(this.notes, step.removed, step.added));
  }

  /**
   * @param {Step} step
   * @param {Note[]} notes
   */
  #record(step, notes) {
    if (!step.removed.length && !step.added.length) return;
    this.notes = notes;
    this.done = [...this.done.slice(1 - UNDO_STEPS), step];
    this.undone = [];
  }

  /** Returns the step that was undone, if there was one. */
  undo() {
    const step = this.done.pop();
    if (step) {
      this.notes = patched(this.notes, step.added, step.removed);
      this.undone.push(step);
    }
    return step;
  }

  redo() {
    const step = this.undone.pop();
    if (step) {
      this.notes = patched(this.notes, step.removed, step.added);
      this.done.push(step);
    }
    return step;
  }

  /**
   * For a draft: the notes, and the latest steps that together move at most `budget` notes.
   * @param {number} budget
   * @returns {StoredDocument}
   */
  store(budget) {
    /**
     * @param {Step[]} steps
     * @returns {StoredStep[]}
     */
    const latest = (steps) => {
      const oldest = steps.findLastIndex((step) => {
        budget -= step.removed.length + step.added.length;
        return budget < 0;
      });
      return steps
        .slice(oldest + 1)
        .map((step) => [step.label, packWhole(step.removed), packWhole(step.added)]);
    };
    return { notes: packWhole(this.notes), done: latest(this.done), undone: latest(this.undone) };
  }

  /**
   * @param {StoredDocument} stored
   * @param {Note[]} voices If it was stored without sounds: the notes to take them from, by place.
   */
  restore({ notes, done, undone }, voices = []) {
    const sounds = new Map(voices.map((note) => [`${pack([note])}`, note.sound]));
    /** @param {Row[]} rows */
    const read = (rows) =>
      unpack(rows).map((note) => ({ ...note, sound: sounds.get(`${pack([note])}`) ?? note.sound }));
    /** @param {StoredStep} stored */
    const step = ([label, removed, added]) => ({
      label,
      removed: read(removed),
      added: read(added),
    });
    this.notes = read(notes);
    this.done = done.map(step);
    this.undone = undone.map(step);
  }
}
