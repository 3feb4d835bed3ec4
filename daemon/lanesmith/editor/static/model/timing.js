// The beat grid of a chart's red lines, and times as text.

export const DIVISORS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16];
// Where two divisors' ticks nearly meet, the one that mappers use more is meant.
const USUAL_FIRST = [1, 2, 3, 4, 6, 8, 12, 16, 5, 7, 9];
/** Editors round and truncate differently, so times that are this close are the same tick. */
export const SAME_TIME_MS = 2;

/** @typedef {[number, number]} Pair */
/** @typedef {[time: number, beatLength: number, meter: number]} RedLine */

/**
 * The first index whose item passes `test`, which must be false and then true along `items`.
 * @template T
 * @param {ArrayLike<T>} items
 * @param {(item: T) => boolean} test
 */
export function firstIndex(items, test) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// The game truncates. The nudge keeps 999.9999999 from becoming 999.
/** @param {number} time */
const whole = (time) => Math.floor(time + 1e-6);

/**
 * @param {number} a
 * @param {number} b
 * @returns {number}
 */
const gcd = (a, b) => (b ? gcd(b, a % b) : Math.abs(a));

export class Timing {
  /** @type {Map<number, number[]>} */
  #firstTicks = new Map();

  /** @param {RedLine[]} reds Sorted. The first also reaches backwards. */
  constructor(reds) {
    this.reds = reds.map(([time, beat, meter], index) => ({
      time,
      beat,
      meter,
      until: reds[index + 1]?.[0] ?? Infinity,
    }));
  }

  // A note on a fractional red line is written just before it.
  /** @param {number} time */
  #indexAt(time) {
    return Math.max(0, firstIndex(this.reds, (red) => whole(red.time) > time) - 1);
  }

  /** @param {number} time */
  redAt(time) {
    return this.reds[this.#indexAt(time)];
  }

  /**
   * The nearest tick, in whole milliseconds.
   * @param {number} time
   * @param {number} divisor
   */
  snap(time, divisor) {
    const red = this.redAt(time);
    const step = red.beat / divisor;
    const tick = red.time + Math.round((time - red.time) / step) * step;
    return whole(red.until - time < Math.abs(tick - time) || tick > red.until ? red.until : tick);
  }

  /**
   * How many ticks come before each red line. One that a red line cuts short counts in full.
   * @param {number} divisor
   */
  #ticksBefore(divisor) {
    const known = this.#firstTicks.get(divisor);
    if (known) return known;
    const counts = [0];
    for (const [index, { time, beat, until }] of this.reds.slice(0, -1).entries()) {
      const ticks = Math.ceil(((until - time - SAME_TIME_MS) * divisor) / beat);
      counts.push(counts[index] + Math.max(0, ticks));
    }
    this.#firstTicks.set(divisor, counts);
    return counts;
  }

  /**
   * The red line that a note belongs to, its beats from there, and the divisor that it is on.
   * @param {number} time
   * @param {number[]} divisors
   */
  #locate(time, divisors) {
    const index = this.#indexAt(time + 1);
    const red = this.reds[index];
    const beats = (time - red.time) / red.beat;
    /** @param {number} divisor */
    const nearest = (divisor) => Math.round(beats * divisor) / divisor;
    const on = divisors.find((each) => Math.abs(nearest(each) - beats) * red.beat < SAME_TIME_MS);
    return { index, beats: on ? nearest(on) : beats, on };
  }

  /**
   * A time as a count of ticks through every tempo, free of the rounding to milliseconds.
   * @param {number} time
   * @param {number} divisor
   */
  position(time, divisor) {
    const { index, beats } = this.#locate(time, [divisor, ...USUAL_FIRST]);
    return this.#ticksBefore(divisor)[index] + Number((beats * divisor).toFixed(9));
  }

  /**
   * The reverse of `position`, in whole milliseconds.
   * @param {number} position
   * @param {number} divisor
   */
  timeAt(position, divisor) {
    const before = this.#ticksBefore(divisor);
    const index = Math.max(0, firstIndex(before, (count) => count > position + 1e-6) - 1);
    const { time, beat, until } = this.reds[index];
    return whole(Math.min(until, time + ((position - before[index]) * beat) / divisor + 1e-5));
  }

  /**
   * The tick `count` ticks after `time`, or before it if negative.
   * @param {number} time
   * @param {number} divisor
   * @param {number} count
   */
  step(time, divisor, count) {
    const position = this.position(time, divisor);
    return this.timeAt((count > 0 ? Math.floor(position) : Math.ceil(position)) + count, divisor);
  }

  /**
   * The coarsest divisor that `time` lies on, or 0 if it is on none.
   * @param {number} time
   */
  divisorOf(time) {
    return this.#locate(time, DIVISORS).on ?? 0;
  }

  /**
   * The ticks between two times. A red line whose ticks are under `closest` ms apart gets fewer.
   * @param {number} from
   * @param {number} to
   * @param {number} divisor
   * @param {number} closest
   */
  *ticks(from, to, divisor, closest) {
    for (let index = this.#indexAt(from); index < this.reds.length; index++) {
      const red = this.reds[index];
      if (index > 0 && red.time > to) return;
      const step = red.beat / divisor;
      const stride = step >= closest ? 1 : divisor * (red.beat >= closest ? 1 : red.meter);
      if (step * stride < closest) continue;
      const start = index > 0 ? Math.max(from, red.time) : from;
      const end = Math.min(to, red.until - 1);
      let tick = Math.ceil((start - red.time) / (step * stride)) * stride;
      for (; red.time + tick * step <= end; tick += stride) {
        yield {
          time: red.time + tick * step,
          divisor: divisor / gcd(tick, divisor),
          isBar: tick % (divisor * red.meter) === 0,
        };
      }
    }
  }
}

/**
 * 83456 as "1:23.456", or as "1:23" without `millis`.
 * @param {number} time
 */
export function formatTime(time, millis = true) {
  const ms = Math.abs(Math.trunc(time));
  /**
   * @param {number} value
   * @param {number} width
   */
  const pad = (value, width) => String(value).padStart(width, "0");
  const clock = `${Math.floor(ms / 60000)}:${pad(Math.floor(ms / 1000) % 60, 2)}`;
  return `${time <= -1 ? "-" : ""}${clock}${millis ? `.${pad(ms % 1000, 3)}` : ""}`;
}

/**
 * Reads "83.4", "1:23.456" or a timestamp copied from osu!, "01:23:456 (…)". NaN otherwise.
 * @param {string} text
 */
export function parseTime(text) {
  const stamp = /^\s*(\d+):(\d\d):(\d{3})\b/.exec(text);
  if (stamp) return Number(stamp[1]) * 60000 + Number(stamp[2]) * 1000 + Number(stamp[3]);
  const clock = /^\s*(?:(\d+):)?(\d+(?:[.,]\d*)?)\s*$/.exec(text);
  if (!clock) return NaN;
  return Math.round(Number(clock[1] ?? 0) * 60000 + Number(clock[2].replace(",", ".")) * 1000);
}
