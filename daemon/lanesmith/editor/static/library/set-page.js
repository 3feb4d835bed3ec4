// One set: its difficulties as they are on disk, and the form that makes more.

import { DaemonError, daemon } from "../daemon/connection.js";
import { jobs } from "../daemon/jobs.js";
import { readDraft } from "../model/drafts.js";
import { linkTo } from "../routes.js";
import { iconButton, panel } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { describeChart, MANIA } from "./chart-rows.js";
import { generateForm } from "./generate-form.js";
import { hueOf } from "./set-list.js";

/** @import { ChartSummary, SetContents } from "protocol" */
/** @import { FormContext } from "./generate-form.js" */

// The daemon tells of changes only within the Songs folder.
const LOOK_EVERY_MS = 3000;

/**
 * @param {string} title
 * @param {string} artist
 */
export const hero = (title, artist) =>
  h("header.hero", { "--hue": hueOf(title) }, h("h1", {}, title), h("p", {}, artist));

/**
 * @param {string} title
 * @param {string} text
 */
export const trouble = (title, text) => h(".message", {}, h("h1", {}, title), h("p", {}, text));

const madeLately = () =>
  jobs.list
    .flatMap((job) => job.answer?.made?.difficulties ?? [])
    .filter((chart) => chart.new)
    .map((chart) => chart.path);

/**
 * @param {ChartSummary} chart
 * @param {() => unknown} changed
 */
function chartRow(chart, changed) {
  if (chart.mode !== MANIA) return h(".chart-row.other", {}, describeChart(chart));
  const link = h(
    "a.chart-row.grow",
    { href: linkTo({ chart: chart.path }) },
    describeChart(
      chart,
      madeLately().includes(chart.path) && h("span.tag.fresh", {}, "New"),
      readDraft(chart.path)?.unsaved && h("span.tag.unsaved", {}, "Unsaved"),
    ),
  );
  const remove = iconButton("trash", `Remove ${chart.version}`, async () => {
    await daemon.call("remove", { beatmap: chart.path });
    toast(`Removed “${chart.version}”. Undo brings it back.`);
    changed();
  });
  if (chart.owner === "human") remove.classList.add("unseen");
  return h(".row", {}, link, remove);
}

/**
 * @param {HTMLElement} header
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function showCover(header, path, signal) {
  // Many sets have no picture, and the hero's own colours stand in for it.
  const picture = await daemon.background(path).catch(() => null);
  if (!picture || signal.aborted) return;
  const cover = h("img", { alt: "", src: URL.createObjectURL(picture) });
  signal.addEventListener("abort", () => URL.revokeObjectURL(cover.src));
  header.prepend(cover);
}

/**
 * Its `refresh()` reads the set again. `changed()` hears of what the page itself has changed.
 * @param {FormContext} context
 * @param {string} folder
 * @param {boolean} isFollowed Whether the daemon tells of its changes.
 * @param {() => unknown} changed
 * @param {AbortSignal} signal
 */
export function setPage(context, folder, isFollowed, changed, signal) {
  const page = h(".page");
  const charts = h(".charts");
  let frame = new AbortController(); // for the hero and the form, which outlast a change of rows
  signal.addEventListener("abort", () => frame.abort());
  const shown = { frame: "", rows: "" };

  /** Returns whether `part` has to be drawn again for these facts. */
  const differs = (/** @type {keyof typeof shown} */ part, /** @type {unknown[]} */ ...facts) => {
    const before = shown[part];
    shown[part] = JSON.stringify(facts);
    return shown[part] !== before;
  };

  /** @param {SetContents} set */
  function showFrame({ title, artist, songs, problem, difficulties }) {
    // With one song, the daemon chooses among the difficulties' timings.
    const choices = songs.length > 1 ? songs : songs.map((song) => ({ ...song, source: folder }));
    const audios = songs.map(({ audio, timing }) => [audio, timing]);
    if (!differs("frame", title, artist, problem, audios)) return;
    frame.abort();
    frame = new AbortController();
    const target = { place: folder, title, songs: choices, destination: {}, isNew: false };
    const form = problem
      ? panel("New difficulties", h("p.banner", {}, `Nothing can be generated: ${problem}.`))
      : generateForm(context, target, frame.signal);
    const header = hero(title, artist);
    fill(page, header, h(".columns", {}, panel("Difficulties", charts), form));
    if (difficulties.length) showCover(header, difficulties[0].path, frame.signal);
  }

  /** @param {SetContents} set */
  function showRows({ difficulties, unreadable }) {
    const unsaved = difficulties.map((chart) => readDraft(chart.path)?.unsaved);
    if (!differs("rows", difficulties, unreadable, unsaved, madeLately())) return;
    const ordered = difficulties.toSorted(
      (a, b) => Number(b.mode === MANIA) - Number(a.mode === MANIA),
    );
    fill(
      charts,
      ordered.map((chart) => chartRow(chart, changed)),
      unreadable.map((text) => h("p.hint.remark", {}, text)),
    );
  }

  let latest = 0;
  let timer = 0;
  async function refresh() {
    clearTimeout(timer);
    const asked = ++latest;
    if (daemon.state !== "ready" || signal.aborted) return;
    const set = await daemon.call("read_set", { folder }).catch((error) => {
      if (!(error instanceof DaemonError)) throw error;
      return error;
    });
    if (asked !== latest || signal.aborted) return;
    if (!isFollowed) timer = setTimeout(() => document.hidden || refresh(), LOOK_EVERY_MS);
    if (!(set instanceof DaemonError)) {
      showFrame(set);
      showRows(set);
    } else if (set.code !== null && differs("frame", set.message)) {
      frame.abort();
      fill(page, trouble("This set can't be read", set.message));
    }
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  refresh();
  return Object.assign(page, { refresh });
}
