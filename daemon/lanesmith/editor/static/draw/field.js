// The editor's main picture: waveform, lanes, and beside them the plan or the original notes.

import { touching } from "../model/notes.js";
import { preferences } from "../model/preferences.js";
import { clamp, firstIndex, formatTime } from "../model/timing.js";
import { Lanes } from "./lanes.js";
import { FONT, INK, SNAP_COLOURS, starColour } from "./palette.js";
import { box, label } from "./surface.js";

/** @import { Measures, Problem } from "protocol" */
/** @import { Waveform } from "../audio/waveform.js" */
/** @import { Note } from "../model/notes.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Timing } from "../model/timing.js" */

const SMALL = `11px ${FONT}`;
const BOLD = `600 11px ${FONT}`;
const CLOCK_WIDTH = 62;
const GAP = 14;
const CLOSEST_LINES_PX = 5;

/**
 * @param {Session} session
 * @param {number} width
 * @param {number} height
 */
export function layOutField(session, width, height) {
  const { keys } = session.chart;
  const side = clamp(width * 0.27, 110, 230);
  const laneWidth = Math.floor(clamp((width - 2 * side) / keys, 14, 76));
  return new Lanes({
    keys,
    laneWidth,
    left: Math.round((width - keys * laneWidth) / 2),
    height,
    baseline: Math.round(height * 0.84),
    time: session.transport.time(),
    scale: preferences.zoom,
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Session} session
 * @param {Lanes} lanes
 * @param {number} width
 */
export function drawField(context, session, lanes, width) {
  const waveLeft = Math.max(CLOCK_WIDTH, lanes.left - GAP - 150);
  box(context, INK.ground, 0, 0, width, lanes.height);
  lanes.drawGround(context);
  if (session.waveform) drawWaveform(context, session.waveform, lanes, waveLeft, lanes.left - GAP);
  drawGrid(context, session.timing, lanes, waveLeft);
  drawSection(context, session, lanes, waveLeft);
  drawNotes(context, session, lanes);
  drawProblems(context, session.shownProblems, lanes);
  if (session.candidates) drawOriginal(context, session, lanes, width);
  else drawPlan(context, session.analysis.curves, session.length, lanes);
  box(context, INK.accent, waveLeft, lanes.baseline - 1, lanes.right + 8 - waveLeft, 2);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Waveform} waveform
 * @param {Lanes} lanes
 * @param {number} left
 * @param {number} right
 */
function drawWaveform(context, waveform, lanes, left, right) {
  const reach = (right - left) / 2;
  const slice = 2 / lanes.scale;
  // Slices are fixed in the song, not on the screen, or the shape would shimmer as it scrolls.
  const first = Math.floor(lanes.from / slice) * slice;
  for (const { band, colour } of [
    { band: waveform.peaks, colour: INK.wave },
    { band: waveform.bass, colour: INK.bass },
  ]) {
    context.fillStyle = colour;
    for (let time = first; time < lanes.to; time += slice) {
      // The power brings attacks out of a loud mix.
      const half = Math.max(0.5, waveform.level(band, time, time + slice) ** 1.4 * reach);
      context.fillRect(left + reach - half, Math.round(lanes.y(time)) - 2, half * 2, 2);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Timing} timing
 * @param {Lanes} lanes
 * @param {number} waveLeft
 */
function drawGrid(context, timing, lanes, waveLeft) {
  const closest = CLOSEST_LINES_PX / lanes.scale;
  let labelled = Infinity;
  for (const { time, divisor, isBar } of timing.ticks(
    lanes.from,
    lanes.to,
    preferences.snap,
    closest,
  )) {
    const y = Math.round(lanes.y(time));
    const strength = isBar ? 0.55 : divisor === 1 ? 0.26 : 0.22;
    box(context, SNAP_COLOURS[divisor], lanes.left, y, lanes.width, isBar ? 2 : 1, strength);
    if (isBar && labelled - y > 30) {
      labelled = y;
      box(context, INK.text, waveLeft, y, lanes.left - waveLeft, 1, 0.14);
      label(context, INK.faint, SMALL, formatTime(time), waveLeft - 6, y, "right");
      const red = timing.redAt(time);
      const bpm = `${Number((60000 / red.beat).toFixed(1))} BPM`;
      if (Math.abs(red.time - time) < 1)
        label(context, SNAP_COLOURS[2], SMALL, bpm, waveLeft - 6, y - 14, "right");
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Session} session
 * @param {Lanes} lanes
 * @param {number} waveLeft
 */
function drawSection(context, session, lanes, waveLeft) {
  for (const [start, end] of session.markedRanges) {
    const [top, bottom] = [end, start].map((time) => clamp(lanes.y(time), -2, lanes.height + 2));
    if (top === bottom) continue;
    box(context, INK.section, waveLeft, top, lanes.left - waveLeft, bottom - top, 0.07);
    for (const lane of session.lanes) {
      box(context, INK.section, lanes.x(lane), top, lanes.laneWidth, bottom - top, 0.12);
    }
    for (const y of [top, bottom])
      box(context, INK.section, waveLeft, y - 1, lanes.right - waveLeft, 2);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Session} session
 * @param {Lanes} lanes
 */
function drawNotes(context, session, lanes) {
  const { selected, sketch, timing } = session;
  /** @param {Note} note */
  const colourOf = (note) => SNAP_COLOURS[timing.divisorOf(note.start)];
  for (const note of touching(session.shownNotes, lanes.from, lanes.to)) {
    const leaving = sketch?.removed.has(note);
    lanes.drawNote(context, note, colourOf(note), leaving ? 0.2 : 1);
    if (note.locked) drawLock(context, lanes.x(note.lane + 0.5), lanes.y(note.start));
    if (selected.has(note) && !leaving && !session.candidates)
      lanes.outlineNote(context, note, INK.section, session.range ? 1 : 2);
  }
  if (!sketch) return;
  for (const note of sketch.added) {
    if (note.end >= lanes.from && note.start <= lanes.to)
      lanes.drawNote(context, note, colourOf(note), sketch.alpha);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 */
function drawLock(context, x, y) {
  box(context, INK.ground, x - 4.5, y - 1, 9, 6);
  Object.assign(context, { strokeStyle: INK.ground, lineWidth: 1.5 });
  context.beginPath();
  context.arc(x, y - 1.5, 2.75, Math.PI, 0);
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Problem[]} problems
 * @param {Lanes} lanes
 */
function drawProblems(context, problems, lanes) {
  for (const { time_ms: time, lane, severity } of problems) {
    if (time === null || time < lanes.from || time > lanes.to) continue;
    const serious = severity === "problem";
    const colour = serious ? INK.problem : INK.warning;
    box(context, colour, lanes.right + 3, lanes.y(time) - 6, 4, 12);
    if (serious && lane !== null)
      lanes.outlineNote(context, { start: time, end: time, lane }, colour);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Measures["curves"]} curves
 * @param {number} length
 * @param {Lanes} lanes
 */
function drawPlan(context, curves, length, lanes) {
  const times = curves.time_ms;
  const x = lanes.right + GAP + 4;
  const first = Math.max(0, firstIndex(times, (time) => time > lanes.from) - 1);
  for (let bar = first; times[bar] < lanes.to; bar++) {
    const stars = curves.stars[bar];
    const top = Math.max(0, lanes.y(times[bar + 1] ?? length) + 2);
    const bottom = Math.min(lanes.height, lanes.y(times[bar]) - 2);
    if (bottom <= top || stars < 0.05) continue;
    box(context, starColour(stars), x, top, 3, bottom - top, 0.8);
    if (bottom - top > 14)
      label(context, starColour(stars), BOLD, `★ ${stars.toFixed(1)}`, x + 10, (top + bottom) / 2);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Session} session
 * @param {Lanes} main
 * @param {number} width
 */
function drawOriginal(context, session, main, width) {
  const left = main.right + 2 * GAP;
  const laneWidth = Math.min(40, Math.floor((width - left - GAP) / main.keys));
  const lanes = new Lanes({ ...main, left, laneWidth });
  lanes.drawGround(context);
  for (const note of touching(session.document.notes, lanes.from, lanes.to)) {
    lanes.drawNote(context, note, SNAP_COLOURS[session.timing.divisorOf(note.start)], 0.55);
  }
  box(context, INK.ground, left - 1, 0, lanes.width + 2, 26);
  label(context, INK.faint, BOLD, "ORIGINAL", left + lanes.width / 2, 14, "center");
}
