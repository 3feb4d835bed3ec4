// The beat grid of a chart's red lines, and times as text.

export const DIVISORS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16];
const UNSNAPPED_MS = 2;

/** The first index whose item passes `test`, which must be false and then true along `items`. */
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

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// The game truncates. The nudge keeps 999.9999999 from becoming 999.
const whole = (time) => Math.floor(time + 1e-6);

const gcd = (a, b) => (b ? gcd(b, a % b) : Math.abs(a));

export class Timing {
  /** `reds` are [time, beat length, meter], sorted. The first also reaches backwards. */
  constructor(reds) {
    this.reds = reds.map(([time, beat, meter], index) => ({
      time,
      beat,
      meter,
      until: reds[index + 1]?.[0] ?? Infinity,
    }));
  }

  // A note on a fractional red line is written just before it.
  #indexAt(time) {
    return Math.max(0, firstIndex(this.reds, (red) => whole(red.time) > time) - 1);
  }

  redAt(time) {
    return this.reds[this.#indexAt(time)];
  }

  /** The nearest tick, in whole milliseconds. */
  snap(time, divisor) {
    const red = this.redAt(time);
    const step = red.beat / divisor;
    const tick = red.time + Math.round((time - red.time) / step) * step;
    return whole(red.until - time < Math.abs(tick - time) || tick > red.until ? red.until : tick);
  }

  /** The tick `count` ticks after `time`, or before it if negative. */
  step(time, divisor, count) {
    let at = Math.round(time);
    for (let left = Math.abs(count); left > 0; left--) {
      const red = this.redAt(count > 0 ? at : at - 1);
      const size = red.beat / divisor;
      if (count > 0) {
        const next = Math.ceil((at + 1 - red.time - 1e-6) / size);
        at = whole(Math.min(red.time + next * size, red.until));
      } else {
        at = whole(red.time + (Math.ceil((at - red.time - 1e-6) / size) - 1) * size);
      }
    }
    return at;
  }

  /** The coarsest divisor that `time` lies on, or 0 if it is on none. */
  divisorOf(time) {
    const red = this.redAt(time);
    const onTick = (divisor) => {
      const step = red.beat / divisor;
      const ticks = (time - red.time) / step;
      return Math.abs(ticks - Math.round(ticks)) * step < UNSNAPPED_MS;
    };
    return DIVISORS.find(onTick) ?? 0;
  }

  /** The ticks between two times. A red line whose ticks are under `closest` ms apart gets fewer. */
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

/** 83456 as "1:23.456", or as "1:23" without `millis`. */
export function formatTime(time, millis = true) {
  const ms = Math.abs(Math.trunc(time));
  const pad = (value, width) => String(value).padStart(width, "0");
  const clock = `${Math.floor(ms / 60000)}:${pad(Math.floor(ms / 1000) % 60, 2)}`;
  return `${time <= -1 ? "-" : ""}${clock}${millis ? `.${pad(ms % 1000, 3)}` : ""}`;
}

/** Reads "83.4", "1:23.456" or a timestamp copied from osu!, "01:23:456 (…)". NaN otherwise. */
export function parseTime(text) {
  const stamp = /^\s*(\d+):(\d\d):(\d{3})\b/.exec(text);
  if (stamp) return stamp[1] * 60000 + stamp[2] * 1000 + Number(stamp[3]);
  const clock = /^\s*(?:(\d+):)?(\d+(?:[.,]\d*)?)\s*$/.exec(text);
  return clock ? Math.round((clock[1] ?? 0) * 60000 + clock[2].replace(",", ".") * 1000) : NaN;
}
