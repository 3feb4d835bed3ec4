// A few seconds of a song from left to right, with a line on each beat.

import { INK } from "./palette.js";
import { box } from "./surface.js";

/** @import { Waveform } from "../audio/waveform.js" */
/** @import { Timing } from "../model/timing.js" */

const SHOWN_MS = 3000;
const PLAYHEAD_SHARE = 0.2;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Waveform | null} waveform
 * @param {Timing | null} timing
 * @param {number} time
 * @param {number} width
 * @param {number} height
 */
export function drawBeats(context, waveform, timing, time, width, height) {
  const perPixel = SHOWN_MS / width;
  // On whole pixels of the song, or the shape would shimmer as it scrolls.
  const from = Math.floor(time / perPixel - PLAYHEAD_SHARE * width) * perPixel;
  box(context, INK.ground, 0, 0, width, height);
  for (let x = 0; waveform && x < width; x++) {
    const at = from + x * perPixel;
    const size = waveform.level(waveform.peaks, at, at + perPixel) * height;
    box(context, INK.bass, x, (height - size) / 2, 1, size);
  }
  for (const { time: at, isBar } of timing?.ticks(from, from + SHOWN_MS, 1, 1) ?? []) {
    box(context, INK.text, (at - from) / perPixel, 0, isBar ? 2 : 1, height, isBar ? 0.9 : 0.4);
  }
  box(context, INK.accent, PLAYHEAD_SHARE * width, 0, 2, height);
}
