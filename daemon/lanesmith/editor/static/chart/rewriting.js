// Asks the daemon for new notes, and handles the candidates that come back.

import { daemon } from "../daemon/connection.js";
import { Refused } from "../model/document.js";
import { pack, patched, starting, without } from "../model/notes.js";
import { toast } from "../ui/toasts.js";
import { notesOf } from "./file.js";

const CANDIDATES = 3;

/** Runs a job on the chart as it is on the page. Editing waits meanwhile. */
export function runOnNotes(session, method, params) {
  if (session.job) throw new Refused("Lanesmith is still working on the last request.");
  const chart = { beatmap: session.chart.path, notes: pack(session.document.notes) };
  return daemon.run(method, { ...chart, ...params }, (job) => session.update({ job }, "proposal"));
}

async function propose(session, label, method, params, range = null) {
  const { notes } = session.document;
  const locked = notes.filter((note) => note.locked).map((note) => [note.start, note.lane]);
  const result = await runOnNotes(session, method, { ...params, locked, candidates: CANDIDATES });
  const list = result.candidates.map((candidate) => {
    const proposed = notesOf(candidate.notes);
    const added = without(proposed, notes);
    const removed = without(notes, proposed);
    // Built on the chart's own notes, so that the locks show.
    return { ...candidate, added, removed, notes: patched(notes, removed, added) };
  });
  if (list.every(({ added, removed }) => !added.length && !removed.length)) {
    throw new Refused(
      result.remarks[0] ??
        list[0]?.remarks[0] ??
        "Nothing came out different. Try a longer section, or unlock some notes.",
    );
  }
  const ranges = [range ?? spanOf(list.flatMap(({ added, removed }) => [...added, ...removed]))];
  const stars = session.candidates?.stars ?? session.analysis.stars; // the original's
  session.update(
    { candidates: { label, ranges, list, stars, shown: 0 }, sketch: null, drawing: false },
    "proposal",
    "curves",
  );
  const [start, end] = ranges[0];
  const now = session.transport.time();
  if (now < start || now >= end) session.seek(start);
}

function spanOf(notes) {
  const starts = notes.map((note) => note.start).sort((a, b) => a - b);
  return [starts[0], starts.at(-1) + 1];
}

const chosenLanes = (session) =>
  session.lanes.size < session.chart.keys ? [...session.lanes] : null;

/** `look(span)` gives the style fields. */
export function regenerate(session, look, harder = 0) {
  if (!session.range)
    throw new Refused("Select a section first: drag over the lanes, or press Shift+↑.");
  const [start_ms, end_ms] = session.range;
  const params = { start_ms, end_ms, harder, lanes: chosenLanes(session), ...look(session.range) };
  return propose(session, "Regenerate", "regenerate_section", params, session.range);
}

/** Rewrites the bars that have been drawn over. */
export function followCurves(session) {
  const times = Object.values(session.drawnCurves).flatMap((points) => [
    points[0][0],
    points.at(-1)[0],
  ]);
  if (!times.length) throw new Refused("Draw on the curve first.");
  const edges = session.barEdges.map(Math.floor);
  const range = [
    edges[session.barAt(Math.min(...times))],
    edges[session.barAt(Math.max(...times)) + 1],
  ];
  const params = {
    start_ms: range[0],
    end_ms: range[1],
    lanes: chosenLanes(session),
    curves: session.drawnCurves,
  };
  return propose(session, "Follow curves", "regenerate_section", params, range);
}

export function complete(session, look, params) {
  return propose(session, "Complete", "complete", {
    ...params,
    ...look([params.from_ms ?? 0, session.length]),
  });
}

/** -1 is the original. */
export function showCandidate(session, index) {
  const count = session.candidates.list.length + 1;
  session.candidates.shown = ((index + 1 + count) % count) - 1;
  session.changed("proposal");
}

export function keepCandidate(session) {
  if (session.job) throw new Refused("Lanesmith is still working on the last request.");
  const { label, shown } = session.candidates;
  const notes = session.shownNotes;
  session.update({ candidates: null, drawnCurves: {} });
  session.replace(label, notes);
  session.changed("proposal", "curves");
  if (shown >= 0) toast("Kept. Ctrl+Z takes it back.");
}

export function discardCandidates(session) {
  session.update({ candidates: null }, "proposal");
}

export const countIn = (notes, ranges) =>
  ranges.reduce((sum, range) => sum + starting(notes, ...range).length, 0);
