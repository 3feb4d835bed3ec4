// Plays a song, and is the clock for everything that moves with it.

import { starting } from "../model/notes.js";

/** @import { Note } from "../model/notes.js" */

/** @typedef {(from: number, to: number) => {time: number, isBar?: boolean}[]} Clicks */
/**
 * @typedef {object} Run
 * @property {number} from The chart time that it began from.
 * @property {number} at When it began, on the audio clock.
 * @property {AudioBufferSourceNode | null} source
 * @property {GainNode} output Of its clicks.
 * @property {Clicks} clicks
 * @property {number} bookedTo
 * @property {number} timer
 */

const START_DELAY_S = 0.06; // so that the song starts on the very sample it was booked for
const LOOKAHEAD_MS = 200;
const BOOKING_INTERVAL_MS = 40;
const CLOCK_JUMP_MS = 25; // more than this is a dropout, not jitter
const CLOCK_SMOOTHING = 0.05;
const BAR_PITCH = 1.5;

/** @type {AudioContext | null} */
let shared = null;

function audioContext() {
  shared ??= new AudioContext({ latencyHint: "interactive" });
  return shared;
}

/**
 * A click for each row of the notes that start between two times.
 * @param {Note[]} notes
 * @param {number} from
 * @param {number} to
 */
export const rowsOf = (notes, from, to) =>
  [...new Set(starting(notes, from, to).map((note) => note.start))].map((time) => ({ time }));

/** @param {AudioContext} context */
function makeClick(context) {
  const buffer = context.createBuffer(1, context.sampleRate * 0.06, context.sampleRate);
  buffer.copyToChannel(
    Float32Array.from({ length: buffer.length }, (_, index) => {
      const seconds = index / context.sampleRate;
      /**
       * @param {number} hertz
       * @param {number} decay
       */
      const tone = (hertz, decay) =>
        Math.sin(2 * Math.PI * hertz * seconds) * Math.exp(-seconds / decay);
      return 0.45 * tone(1900, 0.008) + 0.25 * tone(3700, 0.004) + 0.3 * tone(620, 0.012);
    }),
    0,
  );
  return buffer;
}

export class Transport {
  /** @type {AudioBuffer | null} In chart time. */
  song = null;
  rate = 1;
  #context = audioContext();
  #click = makeClick(this.#context);
  #music = new GainNode(this.#context);
  #hits = new GainNode(this.#context);
  #position = 0;
  /** @type {Run | null} */
  #run = null;
  /** @type {number | null} The page's clock less the speakers'. */
  #skew = null;

  constructor() {
    this.#music.connect(this.#context.destination);
    this.#hits.connect(this.#context.destination);
  }

  get playing() {
    return this.#run !== null;
  }

  get songEnd() {
    return (this.song?.duration ?? 0) * 1000;
  }

  /** @param {ArrayBuffer} bytes */
  async load(bytes) {
    this.song = await this.#context.decodeAudioData(bytes);
    this.seek(this.time());
    return this.song;
  }

  /**
   * @param {number} music
   * @param {number} hits
   */
  setVolumes(music, hits) {
    this.#music.gain.value = music;
    this.#hits.gain.value = hits;
  }

  /** The chart time that was coming out of the speakers at `moment`, such as an event's stamp. */
  time(moment = performance.now()) {
    if (!this.#run) return this.#position;
    const { from, at } = this.#run;
    const { contextTime, performanceTime = 0 } = this.#context.getOutputTimestamp();
    if (this.#context.state !== "running" || !contextTime) return from;
    // The audio clock moves in blocks; the page's clock fills in between them.
    const skew = performanceTime - contextTime * 1000;
    const last = this.#skew ?? skew;
    const jumped = Math.abs(skew - last) > CLOCK_JUMP_MS;
    this.#skew = jumped ? skew : last + (skew - last) * CLOCK_SMOOTHING;
    return from + Math.max(0, moment - this.#skew - at * 1000) * this.rate;
  }

  /** @param {Clicks} clicks Asked as the song goes, so that edits are heard. */
  play(clicks) {
    this.pause();
    this.#context.resume();
    this.#skew = null;
    const from = this.#position;
    const at = this.#context.currentTime + START_DELAY_S;
    const output = new GainNode(this.#context);
    output.connect(this.#hits);
    const timer = setInterval(() => this.#bookClicks(), BOOKING_INTERVAL_MS);
    const source = this.#startSong(from, at);
    this.#run = { from, at, source, output, clicks, bookedTo: from, timer };
    this.#bookClicks();
  }

  pause() {
    if (!this.#run) return;
    this.#position = this.time();
    clearInterval(this.#run.timer);
    this.#run.source?.stop();
    this.#run.output.disconnect();
    this.#run = null;
  }

  /** @param {number} time */
  seek(time, rate = this.rate) {
    const clicks = this.#run?.clicks;
    this.pause();
    this.#position = time;
    this.rate = rate;
    if (clicks) this.play(clicks);
  }

  /** Sounds one hit now. */
  click() {
    this.#sound(this.#hits, 0);
  }

  close() {
    this.pause();
    this.#music.disconnect();
    this.#hits.disconnect();
  }

  /**
   * @param {number} from
   * @param {number} at
   */
  #startSong(from, at) {
    if (!this.song) return null;
    const source = new AudioBufferSourceNode(this.#context, {
      buffer: this.song,
      playbackRate: this.rate,
    });
    source.connect(this.#music);
    const into = from / 1000;
    source.start(at + Math.max(0, -into) / this.rate, Math.max(0, into));
    return source;
  }

  /**
   * @param {AudioNode} output
   * @param {number} when
   */
  #sound(output, when, playbackRate = 1) {
    const source = new AudioBufferSourceNode(this.#context, { buffer: this.#click, playbackRate });
    source.connect(output);
    source.start(when);
  }

  #bookClicks() {
    const run = this.#run;
    if (!run) return;
    const now = run.from + (this.#context.currentTime - run.at) * 1000 * this.rate;
    const until = now + LOOKAHEAD_MS * this.rate;
    for (const { time, isBar } of run.clicks(Math.max(run.bookedTo, now), until)) {
      const when = run.at + (time - run.from) / 1000 / this.rate;
      this.#sound(run.output, when, isBar ? BAR_PITCH : 1);
    }
    run.bookedTo = until;
  }
}
