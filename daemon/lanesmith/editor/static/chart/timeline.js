// The bottom of the editor: playback controls, and the whole-song overview with its curves.

import { OverviewScale, drawOverview } from "../draw/overview.js";
import { Surface } from "../draw/surface.js";
import { CURVES } from "../model/axes.js";
import { Refused } from "../model/document.js";
import { preferences, setPreferences } from "../model/preferences.js";
import { formatTime } from "../model/timing.js";
import { button, chip, chips, iconButton, openDialog, slider } from "../ui/controls.js";
import { fill, h, icon } from "../ui/dom.js";
import { followCurves } from "./rewriting.js";

export const RATES = [0.25, 0.5, 0.75, 1];
const DRAG_PX = 4;

export function togglePlaying(session) {
  const { transport } = session;
  if (transport.playing) transport.pause();
  else {
    if (transport.time() >= session.length) transport.seek(0);
    transport.play(() => session.shownNotes);
  }
  session.changed("view");
}

export function setRate(session, rate) {
  session.transport.seek(session.transport.time(), rate);
  session.changed("view", "controls");
}

export const toggleDrawing = (session) => session.update({ drawing: !session.drawing }, "curves");

function overview(session, signal) {
  const playhead = h(".playhead");
  const canvas = h("canvas", {
    "aria-label": "The whole song, with its difficulty and style curves",
  });
  let scale = null;
  let gesture = null;
  const placePlayhead = () =>
    scale && playhead.style.setProperty("translate", `${scale.x(session.transport.time())}px`);
  const surface = new Surface(canvas, (context, width, height) => {
    scale = new OverviewScale(session, width, height);
    drawOverview(context, session, scale, width, height);
    placePlayhead();
  });

  function draw(start) {
    session.checkEditable();
    const valueAt = ({ x, y }) => [scale.timeAt(x), scale.valueAt(session.channel, y)];
    let last = valueAt(start);
    const stroke = (point) => session.drawCurve(session.channel, last, (last = valueAt(point)));
    stroke(start);
    return stroke;
  }

  // A click goes there. A drag along the ruler scrubs, and a drag above it selects whole beats.
  function seekOrSelect(start) {
    const beatAt = (x) => Math.max(0, session.timing.snap(scale.timeAt(x), 1));
    session.seek(beatAt(start.x));
    return ({ x }) => {
      if (start.y > scale.floor || session.candidates || session.job) session.seek(scale.timeAt(x));
      else if (Math.abs(x - start.x) > DRAG_PX) session.selectRange(beatAt(start.x), beatAt(x));
    };
  }

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    const point = surface.point(event);
    gesture = session.drawing && point.y <= scale.floor ? draw(point) : seekOrSelect(point);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => gesture?.(surface.point(event));
  canvas.onlostpointercapture = () => (gesture = null);
  session.watch(["selection", "proposal", "analysis", "curves"], () => surface.invalidate());
  session.watch(["curves"], () => canvas.classList.toggle("drawing", session.drawing));
  session.watch(["view"], placePlayhead);
  signal.addEventListener("abort", () => surface.close());
  const element = h(".overview", {}, canvas, playhead);
  session.watch(["analysis"], () => element.setAttribute("aria-busy", session.loadingSong));
  return element;
}

/** Draws a straight line over the section, for exact values and for the keyboard. */
function askForRamp(session) {
  session.checkEditable();
  if (!session.range) throw new Refused("Select the section to ramp over first.");
  const { channel, range } = session;
  const [max, unit, factor] = channel === "stars" ? [10, "stars", 1] : [100, "%", 100];
  const ends = [range[0] + 1, range[1] - 1];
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
    session.drawCurve(
      channel,
      ...ends.map((time, end) => [time, inputs[end].valueAsNumber / factor]),
    );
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

function curveControls(session) {
  // The first click brings a curve to the front, and the second hides it.
  const choose = (channel) => {
    const again = channel === session.channel;
    session.shownCurves[again ? "delete" : "add"](channel);
    session.update({ channel: again ? "stars" : channel }, "curves");
  };
  const options = Object.entries(CURVES).map(([channel, { name, colour, about }]) => [
    channel,
    name,
    { "--colour": colour, title: about },
  ]);
  const legend = chips(options, choose);
  legend.classList.add("legend");
  const pencil = chip([icon("pencil"), "Draw"], false, () => toggleDrawing(session), {
    title: "Redraw the chosen curve (D)",
  });
  const ramp = chip("Ramp…", false, () => askForRamp(session), {
    title: "A straight line over the section",
  });
  ramp.removeAttribute("aria-pressed");
  const follow = button(
    ".primary",
    "spark",
    "Follow curves",
    () => followCurves(session),
    "Rewrite the bars you drew over (F)",
  );
  const clear = iconButton("close", "Clear the drawing", () =>
    session.update({ drawnCurves: {} }, "curves"),
  );
  const offer = h(".row.follow", {}, follow, clear);
  session.watch(["curves", "proposal"], () => {
    legend.show((channel) => channel === session.channel);
    options.forEach(([channel], at) =>
      legend.children[at].classList.toggle(
        "shown",
        channel === "stars" || session.shownCurves.has(channel),
      ),
    );
    pencil.setAttribute("aria-pressed", session.drawing);
    offer.hidden = Boolean(session.candidates) || !Object.keys(session.drawnCurves).length;
  });
  return [legend, pencil, ramp, offer];
}

export function volumeSliders(session) {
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

export function timeline(session, signal) {
  const play = h("button.round", {
    onclick: () => togglePlaying(session),
    title: "Play or pause (Space)",
  });
  const clock = h("span.clock", { "aria-label": "Playhead" }, "0");
  const rates = chips(
    RATES.map((rate) => [rate, `${rate}×`]),
    (rate) => setRate(session, rate),
  );
  session.watch(["controls"], () => rates.show((rate) => rate === session.transport.rate));
  session.watch(["view"], () => {
    clock.firstChild.data = formatTime(session.transport.time());
    const next = session.transport.playing ? "Pause" : "Play";
    if (play.ariaLabel === next) return;
    play.ariaLabel = next;
    fill(play, icon(next.toLowerCase()));
  });
  const bar = h(".row.transport", {}, play, clock, rates, h("span.grow"), curveControls(session));
  return h("footer.timeline", {}, bar, overview(session, signal));
}
