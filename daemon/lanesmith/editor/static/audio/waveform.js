// A song's loudness over time, for drawing.

const BIN_MS = 2;
const BASS_HERTZ = 180;

export class Waveform {
  /**
   * `peaks` holds the loudest sample of each bin and `bass` its lows, where 1 is the song's top.
   * @param {AudioBuffer} buffer
   */
  constructor(buffer) {
    const left = buffer.getChannelData(0);
    const right = buffer.getChannelData(buffer.numberOfChannels > 1 ? 1 : 0);
    const perBin = (buffer.sampleRate * BIN_MS) / 1000;
    const follow = 1 - Math.exp((-2 * Math.PI * BASS_HERTZ) / buffer.sampleRate);
    const peaks = new Float32Array(Math.floor(left.length / perBin));
    const bass = new Float32Array(peaks.length);
    let low = 0;
    let top = 1e-6;
    for (let bin = 0, at = 0; bin < peaks.length; bin++) {
      let peak = 0;
      let lowPeak = 0;
      for (const end = Math.floor((bin + 1) * perBin); at < end; at++) {
        const sample = (left[at] + right[at]) / 2;
        low += (sample - low) * follow;
        peak = Math.max(peak, Math.abs(sample));
        lowPeak = Math.max(lowPeak, Math.abs(low));
      }
      peaks[bin] = peak;
      bass[bin] = lowPeak;
      top = Math.max(top, peak);
    }
    this.peaks = peaks.map((value) => value / top);
    this.bass = bass.map((value) => value / top);
  }

  /**
   * The mean of `peaks` or `bass` between two chart times.
   * @param {Float32Array} band
   * @param {number} from
   * @param {number} to
   */
  level(band, from, to) {
    const first = Math.floor(from / BIN_MS);
    const last = Math.max(first + 1, Math.floor(to / BIN_MS));
    let sum = 0;
    for (let bin = Math.max(0, first); bin < Math.min(last, band.length); bin++) sum += band[bin];
    return sum / (last - first);
  }
}
