// One open chart: its notes, and what is selected, proposed and measured. The panels watch it.

import { ChartDocument, Refused } from "./document.js";
import { draftText, dropDraft, moveDraft, readDraft, writeDraft } from "./drafts.js";
import { drawnOver } from "./drawing.js";
import { lastEnd, sameChart, starting } from "./notes.js";
import { clamp, firstIndex, SAME_TIME_MS, Timing } from "./timing.js";

/** @import { Candidate, Chart, Measures } from "protocol" */
/** @import { Transport } from "../audio/transport.js" */
/** @import { Waveform } from "../audio/waveform.js" */
/** @import { Job } from "../daemon/jobs.js" */
/** @import { Channel } from "./axes.js" */
/** @import { Drawing, DrawnBar } from "./drawing.js" */
/** @import { Note } from "./notes.js" */
/** @import { Pair } from "./timing.js" */

/** @typedef {Omit<Chart, "notes" | "sounds" | "keys"> & {notes: Note[], keys: number}} OpenChart */
/** @typedef {"same" | "changed" | "gone"} DiskState */
/** @typedef {Omit<Candidate, "notes"> & {notes: Note[]}} Take */
/**
 * @typedef {object} Candidates
 * @property {Job} job
 * @property {Pair[]} ranges
 * @property {number} stars The original's, within those ranges.
 * @property {Take[]} list
 * @property {number} shown -1 is the original.
 */
/**
 * @typedef {"notes" | "selection" | "sketch" | "proposal" | "analysis" | "curves" | "view"
 *   | "controls" | "file" | "outdated"} Topic
 */

const TAIL_MS = 2000;

export class Session {
  /** @type {"section" | "notes"} */
  tool = "section";
  /** @type {Pair | null} The section, without its end. */
  range = null;
  /** Whether the section was chosen after the playhead last moved. */
  rangeIsFresh = false;
  /** @type {Set<Note>} */
  selected = new Set();
  /** @type {{removed: Set<Note>, added: Note[], alpha: number} | null} The edit under the pointer. */
  sketch = null;
  /** @type {Job | null} While the daemon works on these notes. */
  job = null;
  /** @type {Candidates | null} */
  candidates = null;
  /** @type {Channel} The curve that the overview's scale and pencil are for. */
  channel = "stars";
  /** @type {Set<Channel>} */
  shownCurves = new Set(["ln", "jack"]);
  showsWarnings = false;
  /** @type {"draw" | "erase" | null} What a drag over the overview does, if not select. */
  pen = null;
  /** @type {Drawing} */
  drawing = {};
  /** @type {Waveform | null} */
  waveform = null;
  loadingSong = false;
  testing = false; // test-play has the screen and the keys
  draftKept = true;
  /** @type {string | null} The draft as this tab last read or wrote it. */
  #stored = null;
  /** @type {{topics: Topic[], watcher: () => unknown}[]} */
  #watchers = [];

  /**
   * `chart` is what the edits begin from, and `disk` says whether its file still holds that.
   * @param {OpenChart} chart
   * @param {DiskState} disk
   * @param {Transport} transport
   */
  constructor(chart, disk, transport) {
    this.chart = chart;
    this.disk = disk;
    this.transport = transport;
    this.timing = new Timing(chart.timing);
    this.document = new ChartDocument(chart.keys, chart.notes);
    this.lanes = new Set(this.everyLane);
    /** @type {Measures} Of the notes shown. */
    this.analysis = chart;
    this.takeUpDraft();
    const draft = readDraft(chart.path);
    // The history of another version of the file may go, unless it has unsaved work.
    if (!draft?.unsaved) this.#stored = draftText(chart.path);
    // The first release stored no base, and the file may not stay as it is until the next edit.
    else if (!draft.base && chart.snapshot) this.keep();
  }

  /**
   * Calls `watcher` now, and whenever one of the topics changes.
   * @param {Topic[]} topics
   * @param {() => unknown} watcher
   */
  watch(topics, watcher) {
    this.listen(topics, watcher);
    watcher();
  }

  /**
   * @param {Topic[]} topics
   * @param {() => unknown} watcher
   */
  listen(topics, watcher) {
    this.#watchers.push({ topics, watcher });
  }

  /** @param {Topic[]} topics */
  changed(...topics) {
    for (const { topics: watched, watcher } of this.#watchers) {
      if (watched.some((topic) => topics.includes(topic))) watcher();
    }
  }

  /**
   * @param {Partial<Session>} changes
   * @param {Topic[]} topics
   */
  update(changes, ...topics) {
    Object.assign(this, changes);
    this.changed(...topics);
  }

  get unsaved() {
    return !sameChart(this.document.notes, this.chart.notes);
  }

  get length() {
    return Math.max(this.transport.songEnd, lastEnd(this.shownNotes) + TAIL_MS);
  }

  get everyLane() {
    return [...Array(this.chart.keys).keys()];
  }

  get shownNotes() {
    return this.candidates?.list[this.candidates.shown]?.notes ?? this.document.notes;
  }

  /** Mappers bend guidelines all the time, so warnings are marked only on request. */
  get shownProblems() {
    return this.analysis.problems.filter(
      (found) => this.showsWarnings || found.severity === "problem",
    );
  }

  get markedRanges() {
    return this.candidates?.ranges ?? (this.range ? [this.range] : []);
  }

  /** Where each bar of the plan begins, and where the last one ends. */
  get barEdges() {
    const starts = this.analysis.curves.time_ms;
    const last = starts.at(-1);
    if (last === undefined) return [];
    const { beat, meter } = this.timing.redAt(last);
    return [...starts, Math.round(last + beat * meter)];
  }

  get barMiddles() {
    const edges = this.barEdges;
    return edges.slice(1).map((end, bar) => Math.min(this.length, (edges[bar] + end) / 2));
  }

  /**
   * The plan's bar at `time`, or the nearest one.
   * @param {number} time
   */
  barAt(time) {
    const starts = this.analysis.curves.time_ms;
    return Math.max(0, firstIndex(starts, (start) => start > time) - 1);
  }

  /** @param {number} time */
  seek(time) {
    this.transport.seek(clamp(time, 0, this.length));
    this.update({ rangeIsFresh: false }, "view");
  }

  /**
   * Draws `channel` over the bars between two points of time and value, in a straight line.
   * @param {Channel} channel
   * @param {Pair} from
   * @param {Pair} to
   */
  drawCurve(channel, from, to) {
    const edges = this.barEdges;
    if (!edges.length) return;
    const [first, last] = [this.barAt(from[0]), this.barAt(to[0])];
    /** @type {DrawnBar[]} */
    const bars = [];
    for (let bar = Math.min(first, last); bar <= Math.max(first, last); bar++) {
      const along = first === last ? 1 : (bar - first) / (last - first);
      bars.push([edges[bar], edges[bar + 1], from[1] + (to[1] - from[1]) * along]);
    }
    this.update({ drawing: drawnOver(this.drawing, channel, bars) }, "curves");
  }

  /**
   * A range's edge at `time`, moved so that a note written a moment early counts as on it.
   * @param {number} time
   */
  edgeAt(time) {
    return starting(this.document.notes, time - SAME_TIME_MS, time)[0]?.start ?? time;
  }

  /**
   * Sets the section between two times, and selects its notes. Equal times clear it.
   * @param {number} a
   * @param {number} b
   */
  selectRange(a, b, lanes = this.lanes) {
    const [start, end] = [Math.min(a, b), Math.max(a, b)].map((time) => this.edgeAt(time));
    const notes = starting(this.document.notes, start, end);
    const selected = new Set(notes.filter((note) => lanes.has(note.lane)));
    this.range = start === end ? null : [start, end];
    this.update({ lanes, selected, rangeIsFresh: true }, "selection");
  }

  /** @param {Iterable<Note>} notes */
  selectNotes(notes) {
    this.update({ range: null, selected: new Set(notes) }, "selection");
  }

  /** Candidates are whole charts, so keeping one would wipe out an edit made meanwhile. */
  checkEditable() {
    if (this.takeUpDraft()) throw new Refused("Another tab has just changed this chart.");
    if (this.job) throw new Refused("Wait for the new notes, or cancel with Esc.");
    if (this.candidates) throw new Refused("Keep a candidate or discard them first.");
  }

  /**
   * @param {string} label
   * @param {Note[]} removed
   * @param {Note[]} added
   */
  edit(label, removed, added) {
    this.checkEditable();
    this.document.edit(label, removed, added);
    this.selected = new Set(added);
    this.#edited();
  }

  /**
   * @param {string} label
   * @param {Note[]} notes
   */
  replace(label, notes) {
    this.document.replace(label, notes);
    this.#reselect();
    this.#edited();
  }

  /**
   * Undoes or redoes one step, and returns it.
   * @param {"undo" | "redo"} direction
   */
  travel(direction) {
    this.checkEditable();
    const step = this.document[direction]();
    this.#reselect();
    this.#edited();
    return step;
  }

  /** Takes up what an earlier page or another tab has stored. Returns whether that was news. */
  takeUpDraft() {
    const text = draftText(this.chart.path);
    const draft = text !== this.#stored && readDraft(this.chart.path);
    if (!draft || (this.unsaved && !this.draftKept)) return false;
    if (draft.hash !== this.chart.hash) {
      this.changed("outdated");
      return true;
    }
    this.#stored = text;
    const before = this.document.notes;
    this.document.restore(draft, draft.hasSounds ? [] : this.chart.notes);
    this.drawing = draft.drawing ?? {};
    if (!sameChart(before, this.document.notes)) this.candidates = null;
    this.#reselect();
    this.changed("notes", "selection", "proposal", "curves", "file");
    return true;
  }

  /** Stores the draft. It never replaces one that this tab has not seen. */
  keep() {
    if (this.takeUpDraft()) return;
    const { path, title, version, hash, snapshot } = this.chart;
    const { unsaved, drawing } = this;
    const base = unsaved ? snapshot : null;
    const facts = { hash, unsaved, title, version, base, hasSounds: true, drawing };
    this.draftKept = writeDraft(path, facts, this.document);
    this.#stored = draftText(path);
  }

  /**
   * The notes have been saved as `chart`, perhaps under a new path.
   * @param {OpenChart} chart
   */
  rebase(chart) {
    const oldPath = this.chart.path;
    Object.assign(this, { chart, disk: "same" });
    if (chart.path !== oldPath) {
      // The same notes make the same copy, and another tab may be at work on that already.
      const other = readDraft(chart.path);
      const givesWay = other?.unsaved || (other?.hash === chart.hash && !this.unsaved);
      if (!(givesWay && this.unsaved)) dropDraft(oldPath);
      this.#stored = givesWay ? null : draftText(chart.path);
    }
    this.#edited();
  }

  /**
   * The file has been renamed or moved. Returns whether the draft could go with it.
   * @param {string} path
   */
  moveTo(path) {
    if (!moveDraft(this.chart.path, path)) return false;
    this.chart = { ...this.chart, path };
    this.takeUpDraft();
    return true;
  }

  #reselect() {
    const { range, rangeIsFresh } = this;
    if (range) this.selectRange(...range);
    else this.selected = new Set();
    this.rangeIsFresh = rangeIsFresh;
  }

  #edited() {
    this.keep();
    this.changed("notes", "selection", "file");
  }
}
