// One open chart: its notes, and what is selected, proposed and measured. The panels watch it.

import { ChartDocument, Refused } from "./document.js";
import { dropDraft, readDraft, writeDraft } from "./drafts.js";
import { lastEnd, sameChart, starting } from "./notes.js";
import { Timing, clamp, firstIndex } from "./timing.js";

const TAIL_MS = 2000;

export class Session {
  tool = "section"; // or "notes"
  range = null; // [start, end): the section
  selected = new Set();
  sketch = null; // an edit under the pointer: {removed, added, alpha}
  job = null; // while the daemon works on these notes: {label, share, cancel}
  candidates = null; // {label, ranges, list, shown}; `shown` is -1 for the original
  analysis; // {stars, style, problems, curves} of the notes shown
  channel = "stars"; // the curve that the overview's scale and pencil are for
  shownCurves = new Set(["ln", "jack"]);
  showsWarnings = false;
  drawing = false;
  drawnCurves = {}; // channel to [time, value] points
  waveform = null;
  loadingSong = false;
  testing = false; // test-play has the screen and the keys
  draftKept = true;
  #watchers = [];

  /** `chart` is as the daemon opened it. */
  constructor(chart, transport) {
    this.chart = chart;
    this.transport = transport;
    this.timing = new Timing(chart.timing);
    this.document = new ChartDocument(chart.keys, chart.notes);
    this.lanes = new Set(Array(chart.keys).keys());
    this.baseHash = chart.hash; // of the file that the edits began from
    this.analysis = chart;
  }

  /** Calls `watcher` now, and whenever one of the topics changes. */
  watch(topics, watcher) {
    this.#watchers.push({ topics, watcher });
    watcher();
  }

  /** Topics: notes, selection, sketch, proposal, analysis, curves, view, controls, file. */
  changed(...topics) {
    for (const { topics: watched, watcher } of this.#watchers) {
      if (watched.some((topic) => topics.includes(topic))) watcher();
    }
  }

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
    if (!starts.length) return [];
    const { beat, meter } = this.timing.redAt(starts.at(-1));
    return [...starts, starts.at(-1) + beat * meter];
  }

  get barMiddles() {
    const edges = this.barEdges;
    return edges.slice(1).map((end, bar) => Math.min(this.length, (edges[bar] + end) / 2));
  }

  /** The plan's bar at `time`, or the nearest one. */
  barAt(time) {
    const starts = this.analysis.curves.time_ms;
    return Math.max(0, firstIndex(starts, (start) => start > time) - 1);
  }

  seek(time) {
    this.transport.seek(clamp(time, 0, this.length));
    this.changed("view");
  }

  /** Draws `channel` over the bars between two times, in a straight line between two values. */
  drawCurve(channel, [fromTime, fromValue], [toTime, toValue]) {
    const middles = this.barMiddles;
    if (!middles.length) return;
    const points = new Map(this.drawnCurves[channel]);
    const [from, to] = [this.barAt(fromTime), this.barAt(toTime)];
    for (let bar = Math.min(from, to); bar <= Math.max(from, to); bar++) {
      const along = from === to ? 1 : (bar - from) / (to - from);
      points.set(middles[bar], fromValue + (toValue - fromValue) * along);
    }
    this.drawnCurves[channel] = [...points].sort(([a], [b]) => a - b);
    this.changed("curves");
  }

  /** Sets the section between two times, and selects its notes. Equal times clear it. */
  selectRange(a, b, lanes = this.lanes) {
    const range = a === b ? null : [Math.min(a, b), Math.max(a, b)];
    const notes = range ? starting(this.document.notes, ...range) : [];
    const selected = new Set(notes.filter((note) => lanes.has(note.lane)));
    this.update({ range, lanes, selected }, "selection");
  }

  selectNotes(notes) {
    this.update({ range: null, selected: new Set(notes) }, "selection");
  }

  /** Candidates are whole charts, so keeping one would wipe out an edit made meanwhile. */
  checkEditable() {
    if (this.job) throw new Refused("Wait for the new notes, or cancel with Esc.");
    if (this.candidates) throw new Refused("Keep a candidate or discard them first.");
  }

  edit(label, removed, added) {
    this.checkEditable();
    this.document.edit(label, removed, added);
    this.selected = new Set(added);
    this.#edited();
  }

  replace(label, notes) {
    this.document.replace(label, notes);
    this.#reselect();
    this.#edited();
  }

  /** Undoes or redoes one step, and returns it. */
  travel(direction) {
    this.checkEditable();
    const step = this.document[direction]();
    this.#reselect();
    this.#edited();
    return step;
  }

  /** Takes up stored work: after a reload, or when another tab has edited this chart. */
  restoreDraft() {
    const draft = readDraft(this.chart.path);
    if (!draft || (!draft.unsaved && draft.hash !== this.chart.hash)) return;
    this.document.restore(draft);
    this.baseHash = this.unsaved ? draft.hash : this.chart.hash;
    this.#reselect();
    this.update({ candidates: null }, "notes", "selection", "proposal", "file");
  }

  /** The file is now `chart`, perhaps under a new path. */
  rebase(chart) {
    if (chart.path !== this.chart.path) dropDraft(this.chart.path);
    this.chart = chart;
    this.baseHash = chart.hash;
    this.#edited();
  }

  #reselect() {
    if (this.range) this.selectRange(...this.range);
    else this.selected = new Set();
  }

  #edited() {
    const { path, title, version } = this.chart;
    const facts = { hash: this.baseHash, unsaved: this.unsaved, title, version };
    this.draftKept = writeDraft(path, facts, this.document);
    this.changed("notes", "selection", "file");
  }
}
