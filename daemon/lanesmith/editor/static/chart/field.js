// The lanes' canvas, and what the pointer does on it.

import { drawField, layOutField } from "../draw/field.js";
import { Surface } from "../draw/surface.js";
import { moved, newNote, stretched } from "../model/edits.js";
import { isHold, sameChart, touching } from "../model/notes.js";
import { preferences, setPreferences } from "../model/preferences.js";
import { clamp } from "../model/timing.js";
import { h } from "../ui/dom.js";

/** @import { Point } from "../draw/surface.js" */
/** @import { Note } from "../model/notes.js" */
/** @import { Session } from "../model/session.js" */

/** @typedef {ReturnType<Field["locate"]>} Spot */
/** @typedef {{move: (at: Spot) => void, end: (dragged: boolean) => unknown}} Gesture */

const DRAG_PX = 4; // less than this is a click
const EDGE_PX = 6;
const SCROLL_MARGIN_PX = 30;
const WHEEL_NOTCH = 100;

/**
 * @param {Session} session
 * @param {number} factor
 */
export function zoomBy(session, factor) {
  setPreferences({ zoom: clamp(preferences.zoom * factor, 0.03, 2) });
  session.changed("view");
}

export class Field {
  /** @type {(Gesture & {origin: Point, dragged: boolean}) | null} From the button's going down. */
  #gesture = null;
  #pointer = { x: 0, y: 0 };
  #wheel = 0;

  /**
   * @param {Session} session
   * @param {AbortSignal} signal
   */
  constructor(session, signal) {
    this.session = session;
    this.canvas = h("canvas.field-canvas", {
      tabIndex: 0,
      "aria-label": "The chart. Press ? for the keys.",
      onpointerdown: (event) => this.#down(event),
      onpointermove: (event) => this.#move(event),
      onpointerup: () => this.#up(),
      onpointercancel: () => this.#abandon(),
      onpointerleave: () => this.#gesture || this.#abandon(),
      oncontextmenu: (event) => event.preventDefault(),
    });
    this.canvas.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    this.surface = new Surface(this.canvas, (context, width) => this.#paint(context, width));
    const repaint = () => this.surface.invalidate();
    session.watch(["notes", "selection", "proposal", "analysis", "view", "sketch"], repaint);
    // A gesture holds the notes that it began on, which an undo or another tab may take away.
    session.listen(["notes", "proposal"], () => this.#abandon());
    signal.addEventListener("abort", () => this.surface.close());
  }

  get lanes() {
    return layOutField(this.session, this.surface.width, this.surface.height);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} width
   */
  #paint(context, width) {
    const { session } = this;
    if (session.testing) return;
    if (this.#gesture?.dragged) this.#scrollAtEdges();
    if (session.transport.playing) {
      if (session.transport.time() >= session.length) session.transport.pause();
      session.changed("view");
    }
    drawField(context, session, this.lanes, width);
  }

  #scrollAtEdges() {
    const { y } = this.#pointer;
    const beyond = y - clamp(y, SCROLL_MARGIN_PX, this.surface.height - SCROLL_MARGIN_PX);
    if (!beyond || this.session.transport.playing) return;
    this.session.seek(
      this.session.transport.time() - (clamp(beyond, -80, 80) * 0.4) / preferences.zoom,
    );
    this.#gesture?.move(this.locate(this.#pointer));
  }

  /**
   * What is at a pixel: the lane, the time, the nearest tick, and a note or its tail.
   * @param {Point} point
   */
  locate({ x, y }) {
    const lanes = this.lanes;
    const { document, timing, length } = this.session;
    const [lane, time] = [lanes.laneAt(x), lanes.timeAt(y)];
    const reach = (lanes.noteHeight / 2 + 1) / lanes.scale;
    /** @param {Note} note */
    const distance = (note) => Math.max(note.start - time, time - note.end, 0);
    const [note] = touching(document.notes, time - reach, time + reach)
      .filter((each) => each.lane === lane)
      .sort((a, b) => distance(a) - distance(b));
    const onTail =
      note && isHold(note) && note.end - time < Math.min(reach, (note.end - note.start) / 2);
    const tick = Math.max(0, timing.snap(clamp(time, 0, length), preferences.snap));
    return { lane, time, tick, note, onTail, inLanes: lane >= 0 && lane < lanes.keys };
  }

  /** @param {PointerEvent} event */
  #down(event) {
    this.#pointer = this.surface.point(event);
    const at = this.locate(this.#pointer);
    const editing = this.session.tool === "notes" && at.inLanes;
    if (event.button === 2 && editing && at.note) {
      this.session.edit(
        "Delete",
        this.session.selected.has(at.note) ? [...this.session.selected] : [at.note],
        [],
      );
    }
    if (event.button !== 0) return;
    this.session.checkEditable();
    let gesture;
    if (!editing) gesture = this.#selectSection(at, event);
    else if (!at.note) gesture = this.#add(at);
    else gesture = at.onTail || event.shiftKey ? this.#stretch(at.note) : this.#drag(at, event);
    this.#gesture = { ...gesture, origin: this.#pointer, dragged: false };
    this.canvas.setPointerCapture(event.pointerId);
  }

  /** @param {MouseEvent} event */
  #move(event) {
    const point = this.surface.point(event);
    this.#pointer = point;
    const gesture = this.#gesture;
    if (!gesture) return this.#hover(this.locate(point));
    gesture.dragged ||=
      Math.hypot(point.x - gesture.origin.x, point.y - gesture.origin.y) > DRAG_PX;
    if (gesture.dragged) gesture.move(this.locate(point));
  }

  #up() {
    const gesture = this.#gesture;
    this.#abandon();
    gesture?.end(gesture.dragged);
  }

  #abandon() {
    this.#gesture = null;
    this.session.update({ sketch: null }, "sketch");
  }

  /** @param {Spot} at */
  #hover(at) {
    const { tool, candidates, job } = this.session;
    const editing = tool === "notes" && at.inLanes && !candidates && !job;
    const onEnd = editing ? at.onTail : this.#sectionEdge(at.time) >= 0;
    this.canvas.style.cursor = onEnd ? "ns-resize" : editing && at.note ? "grab" : "";
    if (editing && !at.note) this.#sketch([], [newNote(at.lane, at.tick)], 0.35);
    else if (this.session.sketch) this.#abandon();
  }

  /**
   * @param {Note[]} removed
   * @param {Note[]} added
   */
  #sketch(removed, added, alpha = 0.85) {
    this.session.update({ sketch: { removed: new Set(removed), added, alpha } }, "sketch");
  }

  /** @param {number} time */
  #sectionEdge(time) {
    return (
      this.session.range?.findIndex((edge) => Math.abs(edge - time) * preferences.zoom < EDGE_PX) ??
      -1
    );
  }

  /**
   * @param {Spot} from
   * @param {PointerEvent} event
   * @returns {Gesture}
   */
  #selectSection(from, event) {
    const { session } = this;
    const edge = this.#sectionEdge(from.time);
    const anchor = session.range?.[1 - edge] ?? from.tick;
    const every = session.everyLane;
    /** @param {Spot} at */
    const lanesTo = (at) => {
      if (edge >= 0 || !event.shiftKey) return session.lanes;
      const [a, b] = [from, at].map(({ lane }) => clamp(lane, 0, every.length - 1));
      return new Set(every.slice(Math.min(a, b), Math.max(a, b) + 1));
    };
    return {
      move: (at) => session.selectRange(anchor, at.tick, lanesTo(at)),
      end: (dragged) => dragged || this.#clickOn(from.note, event),
    };
  }

  /**
   * @param {Note | undefined} note
   * @param {MouseEvent} event
   */
  #clickOn(note, { ctrlKey, metaKey }) {
    const selected = new Set(ctrlKey || metaKey ? this.session.selected : []);
    if (note && !selected.delete(note)) selected.add(note);
    this.session.selectNotes(selected);
  }

  /**
   * Swaps `removed` for what `shape` makes of the pointer's place.
   * @param {string} label
   * @param {Note[]} removed
   * @param {Note[]} added
   * @param {(at: Spot) => Note[]} shape
   * @returns {Gesture}
   */
  #reshape(label, removed, added, shape) {
    return {
      move: (at) => {
        added = shape(at);
        this.#sketch(removed, added);
      },
      end: () => sameChart(removed, added) || this.session.edit(label, removed, added),
    };
  }

  /** @param {Spot} from */
  #add({ lane, tick }) {
    /** @param {Spot} at */
    const shape = (at) => [newNote(lane, Math.min(tick, at.tick), Math.max(tick, at.tick))];
    return this.#reshape("Add", [], [newNote(lane, tick)], shape);
  }

  /** @param {Note} note */
  #stretch(note) {
    return this.#reshape("Stretch", [note], [note], (at) => [stretched(note, at.tick)]);
  }

  /**
   * @param {Spot} from
   * @param {PointerEvent} event
   * @returns {Gesture}
   */
  #drag(from, event) {
    const { selected, timing } = this.session;
    const notes = selected.has(from.note) ? [...selected] : [from.note];
    const { move, end } = this.#reshape("Move", notes, notes, (at) => {
      const travel = at.time - from.time;
      // A sideways drag leaves the time alone, even for a note that is off the chosen snap.
      const level = Math.abs(travel) * preferences.zoom < 2 * DRAG_PX;
      const { start } = from.note;
      const to = level ? start : timing.snap(start + travel, preferences.snap);
      const lanes = clamp(at.lane, 0, this.session.chart.keys - 1) - from.lane;
      return moved(timing, notes, lanes, start, to);
    });
    return { move, end: (dragged) => (dragged ? end(dragged) : this.#clickOn(from.note, event)) };
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    event.preventDefault();
    const { session } = this;
    if (event.ctrlKey || event.metaKey) return zoomBy(session, Math.exp(-event.deltaY / 600));
    // A wheel's notch is half a beat or so; a touchpad's small steps add up to the same.
    this.#wheel -= (event.deltaY * Math.ceil(preferences.snap / 2)) / WHEEL_NOTCH;
    const ticks = Math.trunc(this.#wheel);
    this.#wheel -= ticks;
    if (!ticks) return;
    const boost = session.transport.playing ? 4 : 1;
    session.seek(session.timing.step(session.transport.time(), preferences.snap, ticks * boost));
    if (this.#gesture) this.#move(event);
  }
}
