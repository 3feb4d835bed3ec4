// Test-play: the notes shown, from the playhead on, judged against the audio clock.

import { drawStage } from "../draw/stage.js";
import { Surface } from "../draw/surface.js";
import { Refused } from "../model/document.js";
import { Judge } from "../model/judge.js";
import { lastEnd, starting } from "../model/notes.js";
import { bindingsFor, MOST_PLAYABLE_KEYS, preferences } from "../model/preferences.js";
import { button, openDialog } from "../ui/controls.js";
import { byId, fill, h } from "../ui/dom.js";
import { results, tally } from "./results.js";
import { openPlaySettings } from "./settings.js";

/** @import { Note } from "../model/notes.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Pair } from "../model/timing.js" */

const LEAD_IN_MS = 2000;
const LEAD_OUT_MS = 700;
// Key events can reach the page a little after their stamps, and must not find their note missed.
const INPUT_DELAY_MS = 30;

export class Play {
  /** @type {Set<number>} */
  down = new Set();

  /**
   * @param {Session} session
   * @param {Note[]} notes
   * @param {number} from
   */
  constructor(session, notes, from) {
    const { keys, od } = session.chart;
    this.notes = notes;
    this.timing = session.timing;
    this.transport = session.transport;
    this.rate = this.transport.rate;
    this.bindings = bindingsFor(keys);
    this.judge = new Judge(notes, keys, od, this.rate);
    this.transport.seek(Math.min(from, notes[0].start - LEAD_IN_MS * this.rate));
    this.transport.play(() => []);
  }

  time(moment = performance.now()) {
    return this.transport.time(moment) - preferences.offset * this.rate;
  }

  /**
   * Returns whether the key is a lane's.
   * @param {KeyboardEvent} event
   */
  onKey({ type, code, repeat, timeStamp }) {
    const lane = this.bindings.indexOf(code);
    if (lane < 0 || repeat) return lane >= 0;
    if (type === "keydown") {
      this.down.add(lane);
      this.transport.click();
      this.judge.press(lane, this.time(timeStamp));
    } else {
      this.down.delete(lane);
      this.judge.release(lane, this.time(timeStamp));
    }
    return true;
  }
}

/**
 * A section that was just chosen. Otherwise from the playhead to its section's end, or the chart's.
 * @param {Session} session
 * @returns {Pair}
 */
function spanToPlay(session) {
  if (session.range && session.rangeIsFresh && !session.candidates) return session.range;
  const from = session.edgeAt(Math.floor(session.transport.time()));
  const around = session.markedRanges.find(([start, end]) => start <= from + 1 && from < end);
  return [from, around?.[1] ?? Infinity];
}

/**
 * @param {Session} session
 * @param {AbortSignal} viewSignal
 */
export function testPlay(session, viewSignal) {
  const { transport, chart } = session;
  if (chart.keys > MOST_PLAYABLE_KEYS)
    throw new Refused(`Test-play goes up to ${MOST_PLAYABLE_KEYS}K.`);
  const [from, until] = spanToPlay(session);
  const notes = starting(session.shownNotes, from, until);
  if (!notes.length) throw new Refused("There are no notes to play from here.");

  const running = new AbortController();
  const { signal } = running;
  const score = h(".score");
  const bar = h("progress", { max: 1 });
  const canvas = h("canvas", { "--keys": chart.keys });
  const hint = h("p.hint", {}, h("kbd", {}, "Esc"), " stop   ", h("kbd", {}, "`"), " retry");
  const caption = h(
    ".caption",
    {},
    h("b", {}, chart.title),
    h("span.faint", {}, chart.version),
    hint,
  );
  const screen = h(".play", { tabIndex: -1 }, canvas, bar, caption, score);
  const editor = byId("view");
  /** @type {Play} */
  let play;
  /** @type {Judge["latest"]} */
  let scored = null;

  const surface = new Surface(canvas, (context, width, height) => {
    const time = play.time();
    if (transport.playing) play.judge.advance(time - INPUT_DELAY_MS);
    drawStage(context, play, time, width, height);
    bar.value = Math.round((500 * (time - from)) / (lastEnd(notes) - from + 1)) / 500;
    if (scored !== play.judge.latest) fill(score, tally(play.judge));
    scored = play.judge.latest;
    if (transport.playing && play.judge.finished && time > lastEnd(notes) + LEAD_OUT_MS * play.rate)
      finish();
    return transport.playing;
  });

  function start() {
    transport.pause();
    play = new Play(session, notes, from);
    fill(score, tally(play.judge));
    screen.focus();
    surface.invalidate();
  }

  function leave(time = from) {
    running.abort();
    transport.pause();
    surface.close();
    screen.remove();
    editor.inert = session.testing = false;
    editor.querySelector("canvas")?.focus();
    session.seek(time);
  }

  function finish() {
    transport.pause();
    if (!play.judge.latest) return leave();
    const stopped = Math.max(from, session.timing.snap(play.time(), 1));
    /** @param {() => unknown} action */
    const choose = (action) => () => {
      dialog.onclose = null;
      dialog.close();
      action();
    };
    const retry = button("", "undo", "Retry", choose(start));
    const back = button(".primary", null, "Back to the editor", choose(leave));
    const here =
      !play.judge.finished &&
      button(
        "",
        null,
        "Edit here",
        choose(() => leave(stopped)),
      );
    const settings = button(".quiet", "sliders", "Settings", () => openPlaySettings(session));
    const dialog = openDialog(
      "Result",
      h(".results", {}, results(play.judge), h(".row", {}, back, retry, here, settings)),
    );
    dialog.onclose = () => signal.aborted || leave();
    dialog.addEventListener("keydown", ({ code }) => code === "Backquote" && retry.click());
    // Not a button, which a last tap of the space bar would press.
    dialog.tabIndex = -1;
    dialog.focus();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (!transport.playing) return;
    if (play.onKey(event)) return event.preventDefault();
    const action =
      event.type === "keydown" && !event.repeat && { Escape: finish, Backquote: start }[event.code];
    if (!action) return;
    event.preventDefault();
    // Or the editor's shortcuts would hear the same key.
    event.stopPropagation();
    action();
  }

  addEventListener("keydown", onKey, { signal, capture: true });
  addEventListener("keyup", onKey, { signal, capture: true });
  addEventListener("blur", () => transport.playing && finish(), { signal });
  viewSignal.addEventListener("abort", () => leave(), { signal });
  editor.inert = session.testing = true;
  document.body.append(screen);
  start();
}
