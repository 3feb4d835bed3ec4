// Lanes with notes falling down them: what the editor and test-play have in common.

import { isHold } from "../model/notes.js";
import { INK } from "./palette.js";
import { box } from "./surface.js";

/** @import { Note, Place } from "../model/notes.js" */

export class Lanes {
  /**
   * `time` is drawn at `baseline`, and later times above it, `scale` pixels a millisecond.
   * @param {Record<"keys" | "left" | "laneWidth" | "height" | "baseline" | "time" | "scale", number>} layout
   */
  constructor({ keys, left, laneWidth, height, baseline, time, scale }) {
    this.keys = keys;
    this.left = left;
    this.laneWidth = laneWidth;
    this.height = height;
    this.baseline = baseline;
    this.time = time;
    this.scale = scale;
    this.width = keys * laneWidth;
    this.right = left + this.width;
    // Thinner when zoomed out, or the notes of a jack would run together.
    this.noteHeight = Math.round(Math.max(4, Math.min(24, laneWidth * 0.26, scale * 48)));
    this.from = this.timeAt(height + this.noteHeight);
    this.to = this.timeAt(-this.noteHeight);
  }

  /** @param {number} lane */
  x(lane) {
    return this.left + lane * this.laneWidth;
  }

  /** @param {number} time */
  y(time) {
    return this.baseline - (time - this.time) * this.scale;
  }

  /** @param {number} x */
  laneAt(x) {
    return Math.floor((x - this.left) / this.laneWidth);
  }

  /** @param {number} y */
  timeAt(y) {
    return this.time + (this.baseline - y) / this.scale;
  }

  /** @param {CanvasRenderingContext2D} context */
  drawGround(context) {
    for (const x of [this.left - 1, this.right]) box(context, INK.edge, x, 0, 1, this.height);
    for (let lane = 0; lane < this.keys; lane++) {
      const inner = Math.min(lane, this.keys - 1 - lane) % 2;
      box(
        context,
        inner ? INK.laneAlternate : INK.lane,
        this.x(lane),
        0,
        this.laneWidth,
        this.height,
      );
    }
  }

  /**
   * A held note is drawn from `start`, which may be later than its own.
   * @param {CanvasRenderingContext2D} context
   * @param {Note} note
   * @param {string} colour
   */
  drawNote(context, note, colour, alpha = 1, start = note.start) {
    const x = this.x(note.lane);
    const head = this.y(start);
    if (isHold(note)) {
      const inset = Math.round(this.laneWidth * 0.16);
      const width = this.laneWidth - 2 * inset;
      const tail = Math.max(-4, this.y(note.end));
      box(
        context,
        colour,
        x + inset,
        tail,
        width,
        Math.min(head, this.height) - tail,
        alpha * 0.36,
      );
      box(context, colour, x + inset, tail - 1.5, width, 3, alpha);
    }
    context.globalAlpha = alpha;
    context.fillStyle = colour;
    context.beginPath();
    context.roundRect(x + 2, head - this.noteHeight / 2, this.laneWidth - 4, this.noteHeight, 3);
    context.fill();
    context.globalAlpha = 1;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Place} note
   * @param {string} colour
   */
  outlineNote(context, note, colour, lineWidth = 2) {
    const top = Math.max(-20, this.y(note.end) - (isHold(note) ? 2 : this.noteHeight / 2));
    const bottom = Math.min(this.height + 20, this.y(note.start) + this.noteHeight / 2);
    Object.assign(context, { strokeStyle: colour, lineWidth });
    context.beginPath();
    context.roundRect(this.x(note.lane) + 0.5, top - 2, this.laneWidth - 1, bottom - top + 4, 5);
    context.stroke();
  }
}
