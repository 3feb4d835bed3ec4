// The whole song from left to right, with the plan's curves.

import { CURVES, formatCurve } from "../model/axes.js";
import { strokesOf } from "../model/drawing.js";
import { clamp, formatTime } from "../model/timing.js";
import { FONT, INK } from "./palette.js";
import { box, label } from "./surface.js";

/** @import { Waveform } from "../audio/waveform.js" */
/** @import { Channel } from "../model/axes.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Pair } from "../model/timing.js" */

const SMALL = `10px ${FONT}`;
/** @type {Channel} */
const STARS = "stars";
const LEFT = 44;
const RIGHT = 16;
const TOP = 10;
const RULER = 22;
const RULER_STEPS_S = [5, 10, 15, 30, 60, 120, 300, 600];

/** Converts between pixels, times and a curve's values. */
export class OverviewScale {
  /**
   * @param {Session} session
   * @param {number} width
   * @param {number} height
   */
  constructor(session, width, height) {
    this.length = session.length;
    this.left = LEFT;
    this.span = width - LEFT - RIGHT;
    this.floor = height - RULER;
    const hardest = session.analysis.curves.stars.reduce((a, b) => Math.max(a, b), 0);
    this.topStars = Math.max(4, Math.ceil(hardest + 1));
  }

  /** @param {Channel} channel */
  top(channel) {
    return channel === "stars" ? this.topStars : 1;
  }

  /** @param {number} time */
  x(time) {
    return LEFT + (time / this.length) * this.span;
  }

  /**
   * @param {Channel} channel
   * @param {number} value
   */
  y(channel, value) {
    return this.floor - Math.min(1, value / this.top(channel)) * (this.floor - TOP);
  }

  /** @param {number} x */
  timeAt(x) {
    return clamp((x - LEFT) / this.span, 0, 1) * this.length;
  }

  /**
   * @param {Channel} channel
   * @param {number} y
   */
  valueAt(channel, y) {
    return clamp((this.floor - y) / (this.floor - TOP), 0, 1) * this.top(channel);
  }
}

/**
 * Everything but the playhead, which is an element of its own so that playing repaints nothing.
 * @param {CanvasRenderingContext2D} context
 * @param {Session} session
 * @param {OverviewScale} scale
 * @param {number} width
 * @param {number} height
 */
export function drawOverview(context, session, scale, width, height) {
  box(context, INK.ground, 0, 0, width, height);
  if (session.waveform) drawLoudness(context, session.waveform, scale);
  drawRulers(context, session.channel, scale);
  for (const [start, end] of session.markedRanges) {
    const [left, right] = [scale.x(start), scale.x(end)];
    box(context, INK.section, left, 0, right - left, scale.floor, 0.16);
    for (const x of [left, right]) box(context, INK.section, x - 0.5, 0, 1, scale.floor);
  }
  const { curves } = session.analysis;
  for (const channel of new Set([STARS, ...session.shownCurves, session.channel])) {
    /** @type {Pair[]} */
    const points = session.barMiddles.map((time, bar) => [time, curves[channel][bar]]);
    drawCurve(context, scale, channel, points, channel === session.channel);
  }
  for (const { channel, points } of strokesOf(session.drawing))
    drawSketch(context, scale, channel, points);
  for (const { time_ms: time, severity } of session.shownProblems) {
    if (time !== null) box(context, INK[severity], scale.x(time) - 1, scale.floor + 1, 2, 4);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Waveform} waveform
 * @param {OverviewScale} scale
 */
function drawLoudness(context, waveform, scale) {
  for (let x = LEFT; x < LEFT + scale.span; x += 3) {
    const level = waveform.level(waveform.peaks, scale.timeAt(x), scale.timeAt(x + 3));
    const size = level * (scale.floor - TOP);
    box(context, INK.wave, x, scale.floor - size, 2, size, 0.6);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Channel} channel
 * @param {OverviewScale} scale
 */
function drawRulers(context, channel, scale) {
  for (const share of [0, 0.5, 1]) {
    const value = share * scale.top(channel);
    const y = Math.round(scale.y(channel, value));
    box(context, INK.edge, LEFT, y, scale.span, 1, share ? 0.6 : 1);
    label(
      context,
      CURVES[channel].colour,
      SMALL,
      formatCurve(channel, value),
      LEFT - 6,
      y,
      "right",
    );
  }
  const seconds =
    RULER_STEPS_S.find((step) => scale.x(step * 1000) - LEFT > 70) ?? scale.length / 8000;
  for (let time = 0; time < scale.length; time += seconds * 1000) {
    label(
      context,
      INK.faint,
      SMALL,
      formatTime(time, false),
      scale.x(time),
      scale.floor + 13,
      "center",
    );
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {OverviewScale} scale
 * @param {Channel} channel
 * @param {Pair[]} points
 */
function trace(context, scale, channel, points) {
  context.beginPath();
  for (const [time, value] of points)
    context.lineTo(scale.x(Math.max(0, time)), scale.y(channel, value));
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {OverviewScale} scale
 * @param {Channel} channel
 * @param {Pair[]} points
 * @param {boolean} active
 */
function drawCurve(context, scale, channel, points, active) {
  if (!points.length) return;
  const { colour } = CURVES[channel];
  trace(context, scale, channel, points);
  Object.assign(context, { strokeStyle: colour, lineWidth: active ? 2 : 1.25, lineJoin: "round" });
  context.globalAlpha = active ? 1 : 0.6;
  context.stroke();
  if (active) {
    context.lineTo(scale.x(points[points.length - 1][0]), scale.floor);
    context.lineTo(scale.x(Math.max(0, points[0][0])), scale.floor);
    Object.assign(context, { fillStyle: colour, globalAlpha: 0.13 });
    context.fill();
  }
  context.globalAlpha = 1;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {OverviewScale} scale
 * @param {Channel} channel
 * @param {Pair[]} points
 */
function drawSketch(context, scale, channel, points) {
  trace(context, scale, channel, points);
  Object.assign(context, { strokeStyle: INK.text, lineWidth: 2 });
  context.stroke();
  context.fillStyle = CURVES[channel].colour;
  for (const [time, value] of points) {
    context.beginPath();
    context.arc(scale.x(time), scale.y(channel, value), 3, 0, 2 * Math.PI);
    context.fill();
  }
}
