// A chart's file and its measures: opening, saving, exporting, and noticing changes on disk.

import { Waveform } from "../audio/waveform.js";
import { DaemonError, daemon } from "../daemon/connection.js";
import { MANIA } from "../library/chart-rows.js";
import { CURVES } from "../model/axes.js";
import { Refused } from "../model/document.js";
import { dropDraft } from "../model/drafts.js";
import { inOrder, pack, unpack } from "../model/notes.js";
import { reopen, showRoute } from "../routes.js";
import { confirmThen } from "../ui/controls.js";
import { toast } from "../ui/toasts.js";

export const notesOf = (rows) => unpack(rows).sort(inOrder);

// A chart that is hours long comes without curves.
const NO_CURVES = Object.fromEntries(["time_ms", ...Object.keys(CURVES)].map((name) => [name, []]));
const withCurves = (measures) => ({ ...measures, curves: { ...NO_CURVES, ...measures.curves } });

export async function readChart(beatmap) {
  const chart = await daemon.call("read_chart", { beatmap });
  if (chart.mode !== MANIA) throw new Refused(`“${chart.version}” is not an osu!mania difficulty.`);
  if (!chart.timing.length)
    throw new Refused(
      `“${chart.version}” has no timing. Give it a red line in osu!'s editor first.`,
    );
  return { ...withCurves(chart), notes: notesOf(chart.notes) };
}

export async function loadSong(session) {
  const { chart, transport } = session;
  if (!chart.has_audio || transport.song || session.loadingSong) return;
  session.update({ loadingSong: true }, "analysis");
  try {
    const response = await daemon.media("audio", chart.path);
    await transport.load(await response.arrayBuffer());
    session.waveform = new Waveform(transport.song);
  } finally {
    session.update({ loadingSong: false }, "analysis", "view");
  }
}

/** Keeps `session.analysis` true of the notes shown, with one request at a time. */
export function keepMeasured(session, signal) {
  const known = new WeakMap([[session.chart.notes, session.chart]]);
  let busy = false;
  async function measure() {
    if (busy || signal.aborted) return;
    const notes = session.shownNotes;
    if (!known.has(notes)) {
      if (daemon.state !== "ready") return;
      busy = true;
      try {
        const params = { beatmap: session.chart.path, notes: pack(notes) };
        known.set(notes, withCurves(await daemon.call("measure", params)));
      } finally {
        busy = false;
      }
    }
    if (session.analysis !== known.get(notes))
      session.update({ analysis: known.get(notes) }, "analysis");
    if (session.shownNotes !== notes) await measure();
  }
  session.watch(["notes", "proposal"], measure);
  daemon.addEventListener("state", measure, { signal });
}

const saving = new WeakSet();

export async function save(session, signal) {
  if (session.candidates) throw new Refused("Keep a candidate or discard them first.");
  if (!session.unsaved) throw new Refused("There is nothing to save.");
  if (saving.has(session)) return;
  saving.add(session);
  try {
    const { notes } = session.document;
    const params = { beatmap: session.chart.path, hash: session.baseHash, notes: pack(notes) };
    const { path, hash, version, copied, conflict } = await daemon.call("save_chart", params);
    session.rebase({ ...session.chart, path, hash, version, notes, owner: "edited" });
    if (!signal.aborted) showRoute({ chart: path });
    if (conflict)
      toast(
        `The file had changed on disk and is left as it is. Yours is saved as “${version}”.`,
        "warning",
      );
    else
      toast(
        copied ? `Saved as a new difficulty, “${version}”. The original is untouched.` : "Saved.",
      );
  } finally {
    saving.delete(session);
  }
}

export async function exportOsz(session) {
  const notes = pack(session.shownNotes);
  const { path } = await daemon.call("export_osz", { beatmap: session.chart.path, notes });
  toast(`Exported to ${path}`, "lasting");
}

export function discardChanges(session) {
  confirmThen("Discard your unsaved changes?", "Discard", () => {
    dropDraft(session.chart.path);
    reopen();
  });
}

/** Follows edits made elsewhere, as in osu!'s own editor, unless that would lose some made here. */
export async function checkFile(session, signal) {
  const before = session.chart;
  // A file that can't be read just now matters at saving, which then says why.
  const chart = await readChart(before.path).catch((error) => {
    if (!(error instanceof DaemonError)) throw error;
  });
  if (
    !chart ||
    chart.hash === before.hash ||
    session.chart !== before ||
    saving.has(session) ||
    signal.aborted
  )
    return;
  if (!session.unsaved) return reopen();
  session.chart = chart;
  if (session.unsaved) session.changed("file");
  else session.rebase(chart);
}
