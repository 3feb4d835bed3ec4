// Test-play's picture: lanes, receptors, judgements, combo and the hit-error bar.

import { JUDGEMENTS } from "../model/judge.js";
import { touching } from "../model/notes.js";
import { keyName, preferences } from "../model/preferences.js";
import { Lanes } from "./lanes.js";
import { FONT, INK, JUDGEMENT_COLOURS, laneColour } from "./palette.js";
import { box, label } from "./surface.js";

/** @import { Judge } from "../model/judge.js" */
/** @import { Play } from "../play/view.js" */

// At scroll speed 1 the game shows this many milliseconds of notes.
const SLOWEST_SCROLL_MS = 11485;
const FLASH_MS = 160;
const JUDGEMENT_MS = 450;
const ERRORS_SHOWN = 30;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Play} play
 * @param {number} time
 * @param {number} width
 * @param {number} height
 */
export function drawStage(context, play, time, width, height) {
  const { judge, bindings } = play;
  const keys = bindings.length;
  const laneWidth = Math.floor((width - 2) / keys);
  const baseline = Math.round(height * 0.86);
  const scale = (baseline * preferences.scrollSpeed) / SLOWEST_SCROLL_MS / play.rate;
  const left = Math.round((width - keys * laneWidth) / 2);
  const lanes = new Lanes({ keys, left, laneWidth, height, baseline, time, scale });

  box(context, INK.ground, 0, 0, width, height);
  lanes.drawGround(context);
  for (const tick of play.timing.ticks(lanes.from, lanes.to, 1, 20 / scale)) {
    if (tick.isBar) box(context, INK.text, left, lanes.y(tick.time), lanes.width, 1, 0.2);
  }
  for (const lane of play.down) drawGlow(context, lanes, lane);
  for (const note of touching(play.notes, lanes.from, lanes.to)) {
    const state = judge.states.get(note);
    const start = state === "held" ? Math.min(Math.max(time, note.start), note.end) : note.start;
    if (state !== "hit")
      lanes.drawNote(
        context,
        note,
        laneColour(note.lane, keys),
        state === "dropped" ? 0.3 : 1,
        start,
      );
  }
  drawReceptors(context, play, lanes, time);
  drawFeedback(context, judge, lanes, time);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Lanes} lanes
 * @param {number} lane
 */
function drawGlow(context, lanes, lane) {
  const reach = lanes.height * 0.3;
  const colour = laneColour(lane, lanes.keys);
  const glow = context.createLinearGradient(0, lanes.baseline, 0, lanes.baseline - reach);
  glow.addColorStop(0, `${colour}48`);
  glow.addColorStop(1, `${colour}00`);
  box(context, glow, lanes.x(lane), lanes.baseline - reach, lanes.laneWidth, reach);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Play} play
 * @param {Lanes} lanes
 * @param {number} time
 */
function drawReceptors(context, play, lanes, time) {
  const { baseline, laneWidth, noteHeight } = lanes;
  const top = baseline + noteHeight / 2 + 4;
  box(context, INK.ground, lanes.left, top, lanes.width, lanes.height - top, 0.85);
  box(context, INK.accent, lanes.left, baseline - 1, lanes.width, 3);
  play.bindings.forEach((code, lane) => {
    const down = play.down.has(lane);
    const flash = 1 - (time - play.judge.lanes[lane].hitAt) / FLASH_MS;
    if (flash > 0)
      box(
        context,
        "#fff",
        lanes.x(lane),
        baseline - noteHeight / 2,
        laneWidth,
        noteHeight,
        Math.min(1, flash) * 0.8,
      );
    context.fillStyle = down ? laneColour(lane, lanes.keys) : INK.edge;
    context.beginPath();
    context.roundRect(lanes.x(lane) + 6, top + 12, laneWidth - 12, 46, 8);
    context.fill();
    label(
      context,
      down ? INK.ground : INK.text,
      `600 14px ${FONT}`,
      keyName(code),
      lanes.x(lane + 0.5),
      top + 36,
      "center",
    );
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Judge} judge
 * @param {Lanes} lanes
 * @param {number} time
 */
function drawFeedback(context, judge, lanes, time) {
  const middle = lanes.left + lanes.width / 2;
  const y = Math.round(lanes.height * 0.5);
  /**
   * @param {string} colour
   * @param {string} font
   * @param {string} text
   * @param {number} above
   */
  const shout = (colour, font, text, above) => {
    label(context, INK.ground, font, text, middle + 2, y - above + 2, "center");
    label(context, colour, font, text, middle, y - above, "center");
  };
  if (judge.combo > 2) shout(INK.text, `700 44px ${FONT}`, String(judge.combo), 90);
  if (judge.latest && time - judge.latest.time < JUDGEMENT_MS) {
    const { judgement } = judge.latest;
    const name = JUDGEMENTS[judgement].name.toUpperCase();
    shout(JUDGEMENT_COLOURS[judgement], `800 26px ${FONT}`, name, 36);
  }
  if (!judge.errors.length) return;
  const pixels = 100 / judge.windows[judge.windows.length - 2];
  box(context, INK.text, middle - 100, y, 200, 2, 0.15);
  box(context, INK.text, middle - 1, y - 9, 2, 20, 0.7);
  judge.errors.slice(-ERRORS_SHOWN).forEach(({ error, judgement }, index, shown) => {
    box(
      context,
      JUDGEMENT_COLOURS[judgement],
      middle + error * pixels - 1,
      y - 6,
      2,
      14,
      (index + 1) / shown.length,
    );
  });
}
