// The bottom of the editor: playback controls, and the whole-song overview with its curves.

import { rowsOf } from "../audio/transport.js";
import { drawOverview, OverviewScale } from "../draw/overview.js";
import { Surface } from "../draw/surface.js";
import { CHANNELS, CURVES } from "../model/axes.js";
import { Refused } from "../model/document.js";
import { erased, strokesOf } from "../model/drawing.js";
import { preferences, setPreferences } from "../model/preferences.js";
import { formatTime, SAME_TIME_MS } from "../model/timing.js";
import { button, chip, chips, iconButton, openDialog, slider } from "../ui/controls.js";
import { fill, h, icon } from "../ui/dom.js";
import { followCurves } from "./rewriting.js";

/** @import { Point } from "../draw/surface.js" */
/** @import { Channel } from "../model/axes.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Pair } from "../model/timing.js" */
/** @import { Option } from "../ui/controls.js" */

export const RATES = [0.25, 0.5, 0.75, 1];
const DRAG_PX = 4;

/** @param {Session} session */
export function togglePlaying(session) {
  const { transport } = session;
  if (transport.playing) transport.pause();
  else {
    if (transport.time() >= session.length) transport.seek(0);
    session.rangeIsFresh = false;
    transport.play((from, to) => rowsOf(session.shownNotes, from, to));
  }
  session.changed("view");
}

/**
 * @param {Session} session
 * @param {number} rate
 */
export function setRate(session, rate) {
  session.transport.seek(session.transport.time(), rate);
  session.changed("view", "controls");
}

/**
 * @param {Session} session
 * @param {"draw" | "erase"} pen
 */
export const togglePen = (session, pen) =>
  session.update({ pen: session.pen === pen ? null : pen }, "curves");

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
function overview(session, signal) {
  const playhead = h(".playhead");
  const canvas = h("canvas", {
    "aria-label": "The whole song, with its difficulty and style curves",
  });
  let scale = new OverviewScale(session, 0, 0);
  /** @type {((point: Point) => void) | null} */
  let gesture = null;
  const placePlayhead = () =>
    playhead.style.setProperty("translate", `${scale.x(session.transport.time())}px`);
  const surface = new Surface(canvas, (context, width, height) => {
    scale = new OverviewScale(session, width, height);
    drawOverview(context, session, scale, width, height);
    placePlayhead();
  });

  /** @param {Point} start */
  function draw(start) {
    session.checkEditable();
    /** @type {(point: Point) => Pair} */
    const valueAt = ({ x, y }) => [scale.timeAt(x), scale.valueAt(session.channel, y)];
    let last = start;
    /** @param {Point} point */
    return (point) => {
      session.drawCurve(session.channel, valueAt(last), valueAt(point));
      last = point;
    };
  }

  /** @param {Point} start */
  function erase(start) {
    /** @param {Point} point */
    return ({ x }) => {
      const [from, to] = [Math.min(start.x, x), Math.max(start.x, x)].map(scale.timeAt, scale);
      session.update({ drawing: erased(session.drawing, from, to) }, "curves");
    };
  }

  /**
   * A click goes there. A drag along the ruler scrubs, and a drag above it selects whole beats.
   * @param {Point} start
   * @returns {(point: Point) => void}
   */
  function seekOrSelect(start) {
    /** @param {number} x */
    const beatAt = (x) => Math.max(0, session.timing.snap(scale.timeAt(x), 1));
    session.seek(beatAt(start.x));
    return ({ x }) => {
      if (start.y > scale.floor || session.candidates || session.job) session.seek(scale.timeAt(x));
      else if (Math.abs(x - start.x) > DRAG_PX) session.selectRange(beatAt(start.x), beatAt(x));
    };
  }

  canvas.onpointerdown = (event) => {
    const point = surface.point(event);
    const pen = event.button === 2 ? "erase" : point.y <= scale.floor && session.pen;
    if (event.button !== 0 && event.button !== 2) return;
    gesture = pen ? { draw, erase }[pen](point) : seekOrSelect(point);
    if (pen) gesture(point);
    canvas.setPointerCapture(event.pointerId);
    canvas.onlostpointercapture = () => {
      gesture = null;
      if (pen) session.keep();
    };
  };
  canvas.onpointermove = (event) => gesture?.(surface.point(event));
  canvas.oncontextmenu = (event) => event.preventDefault();
  session.watch(["selection", "proposal", "analysis", "curves"], () => surface.invalidate());
  session.watch(["curves"], () => canvas.classList.toggle("drawing", Boolean(session.pen)));
  session.watch(["view"], placePlayhead);
  signal.addEventListener("abort", () => surface.close());
  const element = h(".overview", {}, canvas, playhead);
  session.watch(["analysis"], () => element.setAttribute("aria-busy", String(session.loadingSong)));
  return element;
}

/**
 * Draws a straight line over the section, for exact values and for the keyboard.
 * @param {Session} session
 */
function askForRamp(session) {
  session.checkEditable();
  if (!session.range) throw new Refused("Select the section to ramp over first.");
  const { channel, range } = session;
  const [max, unit, factor] = channel === "stars" ? [10, "stars", 1] : [100, "%", 100];
  const ends = [range[0] + 2 * SAME_TIME_MS, range[1] - 2 * SAME_TIME_MS];
  const inputs = ends.map((time) => {
    const now = (session.analysis.curves[channel][session.barAt(time)] ?? 0) * factor;
    return h("input", {
      type: "number",
      required: true,
      min: 0,
      max,
      step: "any",
      value: Math.min(max, now).toFixed(1),
    });
  });
  const onsubmit = () => {
    const [from, to] = inputs.map((input) => input.valueAsNumber / factor);
    session.drawCurve(channel, [ends[0], from], [ends[1], to]);
    session.keep();
  };
  const labels = ["From", "To"].map((name, end) =>
    h("label.field", {}, h("span", {}, name), inputs[end], unit),
  );
  const form = h(
    "form.stack",
    { method: "dialog", onsubmit },
    labels,
    h("button.primary", {}, "Draw"),
  );
  openDialog(`${CURVES[channel].name} over the section`, form);
  inputs[0].select();
}

/** @param {Session} session */
function curveControls(session) {
  // The first click brings a curve to the front, and the second hides it.
  /** @param {Channel} channel */
  const choose = (channel) => {
    const again = channel === session.channel;
    session.shownCurves[again ? "delete" : "add"](channel);
    session.update({ channel: again ? "stars" : channel }, "curves");
  };
  /** @type {Option<Channel>[]} */
  const options = CHANNELS.map((channel) => {
    const { name, colour, about } = CURVES[channel];
    return [channel, name, { "--colour": colour, title: about }];
  });
  const legend = chips(options, choose);
  legend.classList.add("legend");
  /** @type {Option<"draw" | "erase">[]} */
  const tools = [
    ["draw", [icon("pencil"), "Draw"], { title: "Redraw the chosen curve (D)" }],
    ["erase", "Erase", { title: "Rub out what you drew (X, or drag with the right button)" }],
  ];
  const pens = chips(tools, (pen) => togglePen(session, pen));
  const ramp = chip("Ramp…", () => askForRamp(session), {
    title: "A straight line over the section",
  });
  const follow = button(
    ".primary",
    "spark",
    "Follow curves",
    () => followCurves(session),
    "Rewrite the bars you drew over (F)",
  );
  const clear = iconButton("close", "Clear the drawing", () => {
    session.update({ drawing: {} }, "curves");
    session.keep();
  });
  const offer = h(".row.follow", {}, follow, clear);
  session.watch(["curves", "proposal"], () => {
    legend.show((channel) => channel === session.channel);
    for (const [at, channel] of CHANNELS.entries()) {
      const isShown = channel === "stars" || session.shownCurves.has(channel);
      legend.children[at].classList.toggle("shown", isShown);
    }
    pens.show((pen) => pen === session.pen);
    offer.hidden = Boolean(session.candidates) || !strokesOf(session.drawing).length;
  });
  return [legend, pens, ramp, offer];
}

/** @param {Session} session */
export function volumeSliders(session) {
  /**
   * @param {string} name
   * @param {"musicVolume" | "hitVolume"} key
   */
  const volume = (name, key) =>
    slider(name, {
      min: 0,
      max: 1,
      step: 0.05,
      value: preferences[key],
      format: (value) => (value ? `${Math.round(value * 100)}%` : "Off"),
      change: (value) => {
        setPreferences({ [key]: value });
        session.transport.setVolumes(preferences.musicVolume, preferences.hitVolume);
      },
    });
  return [volume("Music", "musicVolume"), volume("Hit sounds", "hitVolume")];
}

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function timeline(session, signal) {
  const play = h("button.round", {
    onclick: () => togglePlaying(session),
    title: "Play or pause (Space)",
  });
  const digits = new Text();
  const clock = h("span.clock", { "aria-label": "Playhead" }, digits);
  const rates = chips(
    RATES.map((rate) => [rate, `${rate}×`]),
    (rate) => setRate(session, rate),
  );
  session.watch(["controls"], () => rates.show((rate) => rate === session.transport.rate));
  session.watch(["view"], () => {
    digits.data = formatTime(session.transport.time());
    const next = session.transport.playing ? "Pause" : "Play";
    if (play.ariaLabel === next) return;
    play.ariaLabel = next;
    fill(play, icon(next === "Play" ? "play" : "pause"));
  });
  const bar = h(".row.transport", {}, play, clock, rates, h("span.grow"), curveControls(session));
  return h("footer.timeline", {}, bar, overview(session, signal));
}
