// A chart's notes with their undo history.

import { collide, inOrder, packWithLocks, patched, touching, unpack, without } from "./notes.js";

const UNDO_STEPS = 200;

/** An edit that can't be made. The message is fit to show. */
export class Refused extends Error {}

export class ChartDocument {
  constructor(keys, notes) {
    this.keys = keys;
    this.notes = notes;
    this.undone = [];
    this.done = [];
  }

  /** Swaps some notes for others as one step. Refuses notes that leave the field or overlap. */
  edit(label, removed, added) {
    const step = { label, removed: removed.toSorted(inOrder), added: added.toSorted(inOrder) };
    const notes = patched(this.notes, step.removed, step.added);
    // A note that stays where it was, as when it is locked, is no worse than before.
    for (const note of without(step.added, step.removed)) {
      if (note.lane < 0 || note.lane >= this.keys) throw new Refused("There is no lane there.");
      if (note.start < 0) throw new Refused("Notes can't come before the song starts.");
      const near = touching(notes, note.start, note.end);
      if (near.some((other) => other !== note && collide(other, note))) {
        throw new Refused("Another note is in the way.");
      }
    }
    this.#record(step, notes);
  }

  /** Takes a whole chart as one step. Notes that it shares with this one keep their locks. */
  replace(label, notes) {
    const step = { label, removed: without(this.notes, notes), added: without(notes, this.notes) };
    this.#record(step, patched(this.notes, step.removed, step.added));
  }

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

  /** For a draft: the notes, and the latest steps that together move at most `budget` notes. */
  store(budget) {
    const latest = (steps) => {
      const oldest = steps.findLastIndex(
        (step) => (budget -= step.removed.length + step.added.length) < 0,
      );
      return steps
        .slice(oldest + 1)
        .map((step) => [step.label, packWithLocks(step.removed), packWithLocks(step.added)]);
    };
    return {
      notes: packWithLocks(this.notes),
      done: latest(this.done),
      undone: latest(this.undone),
    };
  }

  restore({ notes, done, undone }) {
    const step = ([label, removed, added]) => ({
      label,
      removed: unpack(removed),
      added: unpack(added),
    });
    this.notes = unpack(notes);
    this.done = done.map(step);
    this.undone = undone.map(step);
  }
}
