// A song's BPM and offset, with a metronome to check them by.

import { Transport } from "../audio/transport.js";
import { Waveform } from "../audio/waveform.js";
import { daemon } from "../daemon/connection.js";
import { drawBeats } from "../draw/beats.js";
import { Surface } from "../draw/surface.js";
import { preferences } from "../model/preferences.js";
import { clamp, formatTime, Timing } from "../model/timing.js";
import { button, chip, field } from "../ui/controls.js";
import { h } from "../ui/dom.js";

/** @import { SongChoice } from "protocol" */
/** @import { RedLine } from "../model/timing.js" */

const SLOWEST_BPM = 60;
const FASTEST_BPM = 400;
const NUDGE_MS = 5;

/** A player for the song, with a click on each beat of `timing`. */
class Metronome {
  /** @type {Timing | null} */
  timing = null;
  /** @type {Waveform | null} */
  #waveform = null;
  #transport = new Transport();
  #button = button("", "play", "Metronome", () => this.#toggle(), "Hear the beat against the song");
  #place = h("input", { type: "range", min: 0, value: 0, "aria-label": "Place in the song" });
  #clock = h("output");
  #canvas = h("canvas.beats", { "aria-label": "The song's loudness, with a line on each beat" });
  #surface = new Surface(this.#canvas, (context, width, height) => {
    const time = this.#transport.time();
    if (time > this.#transport.songEnd) this.#transport.pause();
    drawBeats(context, this.#waveform, this.timing, time, width, height);
    this.#place.valueAsNumber = time;
    this.#clock.textContent = formatTime(time, false);
    this.#button.ariaPressed = String(this.#transport.playing);
    return this.#transport.playing;
  });
  element = h(".stack", {}, this.#canvas, h(".row", {}, this.#button, this.#place, this.#clock));

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#button.disabled = true;
    this.#transport.setVolumes(preferences.musicVolume || 0.7, 1);
    this.#place.addEventListener("input", () => {
      this.#transport.seek(this.#place.valueAsNumber);
      this.#surface.invalidate();
    });
    signal.addEventListener("abort", () => {
      this.#transport.close();
      this.#surface.close();
    });
  }

  /** @param {string} path */
  async load(path) {
    this.#waveform = new Waveform(await this.#transport.load(await daemon.audio(path)));
    this.#place.max = String(Math.floor(this.#transport.songEnd));
    this.#button.disabled = false;
    this.#surface.invalidate();
  }

  /** @param {RedLine[]} reds */
  follow(reds) {
    this.timing = new Timing(reds);
    this.#surface.invalidate();
  }

  pause() {
    this.#transport.pause();
  }

  #toggle() {
    const transport = this.#transport;
    if (transport.playing) transport.pause();
    else {
      if (transport.time() >= transport.songEnd) transport.seek(0);
      transport.play((from, to) =>
        [...(this.timing?.ticks(from, to, 1, 1) ?? [])].filter(({ time }) => time < to),
      );
    }
    this.#surface.invalidate();
  }
}

/**
 * Its `params()` are the fields that make `generate` use the timing that is heard here.
 * @param {SongChoice} song
 * @param {boolean} open
 * @param {AbortSignal} signal
 */
export function timingCheck(song, open, signal) {
  /** @type {{bpm?: number, offset_ms?: number}} What the user has set. */
  let given = {};
  let reds = song.timing;
  /** @type {Metronome | null} */
  let metronome = null;
  const bpm = h("input", { type: "number", min: SLOWEST_BPM, max: FASTEST_BPM, step: "any" });
  const offset = h("input", { type: "number", step: "any", title: "A downbeat, in milliseconds" });
  const hint = h("p.hint");

  /** @param {typeof given} asked */
  async function set(asked) {
    given = asked;
    let found = { timing: song.timing, remarks: /** @type {string[]} */ ([]) };
    if (asked.bpm !== undefined && asked.offset_ms !== undefined) {
      found.timing = [[asked.offset_ms, 60000 / asked.bpm, reds[0]?.[2] ?? 4]];
    } else if (!song.timing.length || Object.keys(asked).length) {
      hint.textContent = "Finding the beat…";
      found = await daemon.call("find_timing", { source: song.audio, ...asked }).catch((error) => {
        hint.textContent = "Give the BPM and the offset.";
        throw error;
      });
      if (given !== asked) return;
    }
    reds = found.timing;
    const [[time, beat]] = reds;
    bpm.valueAsNumber = Number((60000 / beat).toFixed(3));
    offset.valueAsNumber = Number(time.toFixed(1));
    const changes = reds.length > 1 ? `It has ${reds.length} red lines; a BPM makes them one.` : "";
    const advice = found.remarks.join(" ").replaceAll("--bpm", "the BPM").replaceAll("--", "the ");
    hint.textContent = `${advice} ${changes}`.trim() || "The high click should start each bar.";
    metronome?.follow(reds);
  }

  /** @param {number} value */
  const setBpm = (value) =>
    set({ ...given, bpm: value ? clamp(value, SLOWEST_BPM, FASTEST_BPM) : undefined });
  /** @param {number} value */
  const setOffset = (value) => {
    // A steady tempo stays as it is while the offset is corrected.
    const steady = reds.length === 1 ? 60000 / reds[0][1] : 0;
    const kept = steady >= SLOWEST_BPM && steady <= FASTEST_BPM ? steady : undefined;
    return set({ bpm: given.bpm ?? kept, offset_ms: Number.isNaN(value) ? undefined : value });
  };
  bpm.addEventListener("change", () => setBpm(bpm.valueAsNumber));
  offset.addEventListener("change", () => setOffset(offset.valueAsNumber));
  /**
   * @param {string} text
   * @param {() => number} shift
   */
  const nudge = (text, shift) => chip(text, () => setOffset(offset.valueAsNumber + shift()));

  const body = h(
    ".stack",
    {},
    h(
      ".row",
      {},
      field("BPM", bpm),
      chip("Half", () => setBpm(bpm.valueAsNumber / 2)),
      chip("Double", () => setBpm(bpm.valueAsNumber * 2)),
      chip("Reset", () => set({})),
    ),
    h(
      ".row",
      {},
      field("Offset", offset),
      nudge(`−${NUDGE_MS}`, () => -NUDGE_MS),
      nudge(`+${NUDGE_MS}`, () => NUDGE_MS),
      nudge("+½ beat", () => Math.round(30000 / bpm.valueAsNumber)),
    ),
    hint,
  );
  const element = h("details.timing", {}, h("summary", {}, "Timing"), body);
  element.addEventListener("toggle", () => {
    if (metronome || signal.aborted) return metronome?.pause();
    metronome = new Metronome(signal);
    body.prepend(metronome.element);
    return Promise.all([metronome.load(song.audio), set(given)]);
  });
  element.open = open || !song.timing.length;

  // A set without timing is charted only when it is given some.
  const isUntimedSet = !song.timing.length && song.source !== song.audio;
  const params = () => ({ ...given, ...(isUntimedSet && reds[0] && { offset_ms: reds[0][0] }) });
  return Object.assign(element, { params });
}
