// A chart's file and its measures: opening, saving, exporting, and following it on disk.

import { Waveform } from "../audio/waveform.js";
import { daemon } from "../daemon/connection.js";
import { MANIA } from "../library/chart-rows.js";
import { CHANNELS } from "../model/axes.js";
import { Refused } from "../model/document.js";
import { allDrafts, dropDraft, moveDraft, readDraft } from "../model/drafts.js";
import { notesOf, pack, soundsOf } from "../model/notes.js";
import { reopen, showRoute } from "../routes.js";
import { confirmThen } from "../ui/controls.js";
import { toast } from "../ui/toasts.js";

/** @import { Measures } from "protocol" */
/** @import { Note } from "../model/notes.js" */
/** @import { DiskState, OpenChart, Session } from "../model/session.js" */

// A chart that is hours long comes without curves.
const NO_CURVES = Object.fromEntries(["time_ms", ...CHANNELS].map((name) => [name, []]));

/**
 * @template {Measures} M
 * @param {M} measures
 * @returns {M}
 */
const withCurves = (measures) => ({ ...measures, curves: { ...NO_CURVES, ...measures.curves } });

/**
 * @param {string} path
 * @param {string | null} base
 * @returns {Promise<OpenChart>}
 */
async function readChart(path, base = null) {
  const read = await daemon.call("read_chart", { beatmap: path, base, editing: true });
  const { version, keys, sounds, notes } = read;
  if (read.mode !== MANIA || keys === null)
    throw new Refused(`“${version}” is not an osu!mania difficulty.`);
  if (!read.timing.length)
    throw new Refused(`“${version}” has no timing. Give it a red line in osu!'s editor first.`);
  return { ...withCurves(read), keys, notes: notesOf(notes, sounds) };
}

/**
 * @param {string} path
 * @param {string} hash
 */
async function findChart(path, hash) {
  const { songs } = await daemon.call("status", {});
  return daemon.call("find_chart", { beatmap: path, hash, songs });
}

/**
 * The chart that the draft began from if there is unsaved work, and otherwise the file.
 * @param {string} path
 * @returns {Promise<{chart: OpenChart, disk: DiskState}>}
 */
export async function openChart(path) {
  const draft = readDraft(path);
  const found = draft && (await findChart(path, draft.hash));
  if (found?.path && found.path !== path && moveDraft(path, found.path))
    return { chart: await readChart(found.path), disk: "same" };
  if (draft?.unsaved && found && (found.changed || found.path !== path)) {
    const base = draft.base ?? null;
    const chart = { ...(await readChart(path, base)), hash: draft.hash, snapshot: base };
    return { chart, disk: found.changed ? "changed" : "gone" };
  }
  const chart = await readChart(path);
  // Opened under a new name, it may have left its draft under the old one.
  for (const other of allDrafts()) {
    if (!other.unsaved || other.hash !== chart.hash || other.path === path) continue;
    if ((await findChart(other.path, other.hash)).path === path) moveDraft(other.path, path);
  }
  return { chart, disk: "same" };
}

/**
 * The fields that give a request the chart as it is on the page.
 * @param {Session} session
 */
export const onPage = (session, notes = session.document.notes) => ({
  beatmap: session.chart.path,
  base: session.chart.snapshot,
  notes: pack(notes),
});

/** @param {Session} session */
export async function loadSong(session) {
  const { chart, transport } = session;
  if (!chart.audio || transport.song || session.loadingSong) return;
  session.update({ loadingSong: true }, "analysis");
  try {
    session.waveform = new Waveform(await transport.load(await daemon.audio(chart.audio)));
  } finally {
    session.update({ loadingSong: false }, "analysis", "view");
  }
}

/**
 * Keeps `session.analysis` true of the notes shown, with one request at a time.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function keepMeasured(session, signal) {
  /** @type {WeakMap<Note[], Measures>} */
  const known = new WeakMap([[session.chart.notes, session.chart]]);
  let busy = false;
  async function measure() {
    if (busy || signal.aborted) return;
    const notes = session.shownNotes;
    if (!known.has(notes)) {
      if (daemon.state !== "ready") return;
      busy = true;
      try {
        known.set(notes, withCurves(await daemon.call("measure", onPage(session, notes))));
      } finally {
        busy = false;
      }
    }
    if (session.analysis !== known.get(notes))
      session.update({ analysis: known.get(notes) }, "analysis");
    if (session.shownNotes !== notes) await measure();
  }
  session.watch(["notes", "proposal"], measure);
  daemon.on("state", measure, signal);
}

/**
 * Learns what has become of the file, and follows it if it has been renamed or moved.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export async function locate(session, signal) {
  const { chart } = session;
  const { path, changed } = await findChart(chart.path, chart.hash);
  if (session.chart !== chart) return;
  const isThere = path === chart.path || (path !== null && session.moveTo(path));
  if (!signal.aborted) showRoute({ chart: session.chart.path });
  session.update({ disk: !isThere ? "gone" : changed ? "changed" : "same" }, "file");
}

const saving = new WeakSet();

/**
 * Takes up edits made elsewhere, as in osu!'s own editor, unless that would lose work here.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export async function checkFile(session, signal) {
  if (daemon.state !== "ready" || saving.has(session)) return;
  await locate(session, signal);
  const isIdle = !session.unsaved && !session.job && !session.candidates && !session.testing;
  if (session.disk === "changed" && isIdle && !saving.has(session) && !signal.aborted) reopen();
}

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export async function save(session, signal) {
  if (session.candidates) throw new Refused("Keep a candidate or discard them first.");
  if (!session.unsaved) throw new Refused("There is nothing to save.");
  if (saving.has(session)) return;
  saving.add(session);
  try {
    const { notes } = session.document;
    await locate(session, signal);
    const fate = session.disk === "gone" ? "is gone" : "had changed on disk and is left as it is";
    const params = { ...onPage(session, notes), hash: session.chart.hash, sounds: soundsOf(notes) };
    const { copied, conflict, ...saved } = await daemon.call("save_chart", params);
    if (!signal.aborted) showRoute({ chart: saved.path });
    session.rebase({ ...session.chart, ...saved, notes, owner: "edited" });
    const name = `“${saved.version}”`;
    if (conflict) toast(`The file ${fate}. Yours is saved as ${name}.`, "warning");
    else
      toast(copied ? `Saved as a new difficulty, ${name}. The original is untouched.` : "Saved.");
  } finally {
    saving.delete(session);
  }
}

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export async function exportOsz(session, signal) {
  const notes = session.shownNotes;
  await locate(session, signal);
  const params = { ...onPage(session, notes), sounds: soundsOf(notes) };
  const { path, remarks } = await daemon.call("export_osz", params);
  toast(`Exported to ${path}`, "lasting");
  for (const remark of remarks) toast(remark, "warning");
}

/** @param {Session} session */
export function discardChanges(session) {
  confirmThen("Discard your unsaved changes?", "Discard", () => {
    dropDraft(session.chart.path);
    reopen();
  });
}
