// Plays a song, and is the clock for everything that moves with it.

import { starting } from "../model/notes.js";

const START_DELAY_S = 0.06; // so that the song starts on the very sample it was booked for
const LOOKAHEAD_MS = 200;
const BOOKING_INTERVAL_MS = 40;
const CLOCK_JUMP_MS = 25; // more than this is a dropout, not jitter
const CLOCK_SMOOTHING = 0.05;

let shared = null;
const audioContext = () => (shared ??= new AudioContext({ latencyHint: "interactive" }));

function makeClick(context) {
  const buffer = context.createBuffer(1, context.sampleRate * 0.06, context.sampleRate);
  buffer.copyToChannel(
    Float32Array.from({ length: buffer.length }, (_, index) => {
      const seconds = index / context.sampleRate;
      const tone = (hertz, decay) =>
        Math.sin(2 * Math.PI * hertz * seconds) * Math.exp(-seconds / decay);
      return 0.45 * tone(1900, 0.008) + 0.25 * tone(3700, 0.004) + 0.3 * tone(620, 0.012);
    }),
    0,
  );
  return buffer;
}

export class Transport {
  song = null; // an AudioBuffer in chart time
  rate = 1;
  #context = audioContext();
  #click = makeClick(this.#context);
  #music = new GainNode(this.#context);
  #hits = new GainNode(this.#context);
  #position = 0;
  #run = null; // while playing: {from, at, source, clicks, bookedTo, timer, notes}
  #skew = null; // the page's clock less the speakers'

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

  async load(bytes) {
    this.song = await this.#context.decodeAudioData(bytes);
    this.seek(this.time());
  }

  setVolumes(music, hits) {
    this.#music.gain.value = music;
    this.#hits.gain.value = hits;
  }

  /** The chart time that was coming out of the speakers at `moment`, such as an event's stamp. */
  time(moment = performance.now()) {
    if (!this.#run) return this.#position;
    const { from, at } = this.#run;
    const { contextTime, performanceTime } = this.#context.getOutputTimestamp();
    if (this.#context.state !== "running" || !contextTime) return from;
    // The audio clock moves in blocks; the page's clock fills in between them.
    const skew = performanceTime - contextTime * 1000;
    const jumped = this.#skew === null || Math.abs(skew - this.#skew) > CLOCK_JUMP_MS;
    this.#skew = jumped ? skew : this.#skew + (skew - this.#skew) * CLOCK_SMOOTHING;
    return from + Math.max(0, moment - this.#skew - at * 1000) * this.rate;
  }

  /** `notes` returns the notes to sound; it is asked as the song goes, so edits are heard. */
  play(notes) {
    this.pause();
    this.#context.resume();
    this.#skew = null;
    const from = this.#position;
    const at = this.#context.currentTime + START_DELAY_S;
    const clicks = new GainNode(this.#context);
    clicks.connect(this.#hits);
    const timer = setInterval(() => this.#bookClicks(), BOOKING_INTERVAL_MS);
    this.#run = {
      from,
      at,
      clicks,
      timer,
      notes,
      bookedTo: from,
      source: this.#startSong(from, at),
    };
    this.#bookClicks();
  }

  pause() {
    if (!this.#run) return;
    this.#position = this.time();
    clearInterval(this.#run.timer);
    this.#run.source?.stop();
    this.#run.clicks.disconnect();
    this.#run = null;
  }

  seek(time, rate = this.rate) {
    const notes = this.#run?.notes;
    this.pause();
    this.#position = time;
    this.rate = rate;
    if (notes) this.play(notes);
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

  #sound(output, when) {
    const source = new AudioBufferSourceNode(this.#context, { buffer: this.#click });
    source.connect(output);
    source.start(when);
  }

  #bookClicks() {
    const run = this.#run;
    const now = run.from + (this.#context.currentTime - run.at) * 1000 * this.rate;
    const until = now + LOOKAHEAD_MS * this.rate;
    const due = starting(run.notes(), Math.max(run.bookedTo, now), until);
    for (const time of new Set(due.map((note) => note.start))) {
      this.#sound(run.clicks, run.at + (time - run.from) / 1000 / this.rate);
    }
    run.bookedTo = until;
  }
}
