// Asks the daemon for new notes, and handles the candidates that come back.

import { jobs } from "../daemon/jobs.js";
import { Refused } from "../model/document.js";
import { strokesOf } from "../model/drawing.js";
import { fingerprint, notesOf, patched, soundsOf, starting, unlike } from "../model/notes.js";
import { goTo } from "../routes.js";
import { toast } from "../ui/toasts.js";
import { onPage } from "./file.js";

/** @import { Rewritten } from "protocol" */
/** @import { Params } from "../daemon/connection.js" */
/** @import { Job } from "../daemon/jobs.js" */
/** @import { Look } from "../library/look-form.js" */
/** @import { Note } from "../model/notes.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Pair } from "../model/timing.js" */

const CANDIDATES = 3;
const FOLLOW_CURVES = "Follow curves";

/** @param {Session} session */
function checkIdle(session) {
  if (session.job) throw new Refused("Lanesmith is still working on the last request.");
}

/**
 * Starts a job on the chart as it is on the page. Editing waits meanwhile.
 * @template {"translate" | "regenerate_section" | "complete"} M
 * @param {Session} session
 * @param {string} action
 * @param {M} method
 * @param {Omit<Params<M>, "beatmap">} params
 */
export function startOnNotes(session, action, method, params) {
  checkIdle(session);
  const { title, version, path } = session.chart;
  const sounds = soundsOf(session.document.notes);
  const request = /** @type {Params<M>} */ ({ ...onPage(session), sounds, ...params });
  const about = { place: path, action, notes: fingerprint(session.document.notes) };
  return jobs.start(method, request, `${action}: ${title} [${version}]`, about);
}

/** @param {Session} session */
const takeFields = (session) => ({
  candidates: CANDIDATES,
  lanes: session.lanes.size < session.chart.keys ? [...session.lanes] : null,
  locked: session.document.notes
    .filter((note) => note.locked)
    .map((note) => /** @type {Pair} */ ([note.start, note.lane])),
});

/**
 * @param {Session} session
 * @param {Look} look
 */
export function regenerate(session, look, harder = 0) {
  if (!session.range)
    throw new Refused("Select a section first: drag over the lanes, or press Shift+↑.");
  const [start_ms, end_ms] = session.range;
  const params = { start_ms, end_ms, harder, ...look(session.range), ...takeFields(session) };
  return startOnNotes(session, "Regenerate", "regenerate_section", params);
}

/**
 * Rewrites the bars that have been drawn over, and none between them.
 * @param {Session} session
 */
export function followCurves(session) {
  const strokes = strokesOf(session.drawing);
  if (!strokes.length) throw new Refused("Draw on the curve first.");
  const start_ms = Math.min(...strokes.map((stroke) => stroke.start_ms));
  const end_ms = Math.max(...strokes.map((stroke) => stroke.end_ms));
  const params = { start_ms, end_ms, strokes, ...takeFields(session) };
  return startOnNotes(session, FOLLOW_CURVES, "regenerate_section", params);
}

/**
 * @param {Session} session
 * @param {Look} look
 * @param {Pick<Params<"complete">, "from_ms" | "keep_lanes" | "stars">} part
 */
export function complete(session, look, part) {
  const params = { ...part, ...look([part.from_ms ?? 0, session.length]), ...takeFields(session) };
  return startOnNotes(session, "Complete", "complete", params);
}

/**
 * Keeps the session in step with its chart's jobs, also those that an earlier page began.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
export function followJobs(session, signal) {
  const watched = new Set(); // seen running, and so ours even if the chart's path has changed
  const answered = new Set();
  /** @param {Job} job */
  const isOurs = (job) => job.about?.place === session.chart.path || watched.has(job.id);

  async function follow() {
    const ours = jobs.list.filter((job) => isOurs(job) && !answered.has(job.id));
    const job = ours.find((each) => !each.answer) ?? null;
    if (job) watched.add(job.id);
    if (job || session.job) session.update({ job }, "proposal");
    for (const ended of ours) {
      if (!ended.answer) continue;
      answered.add(ended.id);
      const { takes, made } = ended.answer;
      if (takes) offer(session, ended, takes);
      if (made && watched.has(ended.id) && !document.hidden)
        goTo({ chart: made.difficulties[0].path });
    }
  }

  jobs.showElsewhere((job) => isOurs(job) && (!job.answer || Boolean(job.answer.takes)), signal);
  jobs.watch(follow, signal);
}

/**
 * @param {Session} session
 * @param {Job} job
 * @param {Rewritten} result
 */
function offer(session, job, result) {
  const { notes } = session.document;
  const list = result.candidates.map((candidate) => {
    const proposed = notesOf(candidate.notes, candidate.sounds);
    // Built on the chart's own notes, so that those which stay keep their locks.
    const own = patched(notes, unlike(notes, proposed), unlike(proposed, notes));
    return { ...candidate, notes: own, remarks: [...result.remarks, ...candidate.remarks] };
  });
  const before = fingerprint(notes);
  const isStale = job.about?.notes !== before;
  if (isStale || list.every((take) => fingerprint(take.notes) === before)) {
    job.dismiss();
    const same = "Nothing came out different. Try a longer section, or unlock some notes.";
    const stale = "The notes have changed since those takes were asked for. Ask again.";
    return toast(isStale ? stale : (list[0]?.remarks[0] ?? same), "warning");
  }
  const { ranges, section_stars: stars } = result;
  const candidates = { job, ranges, list, stars, shown: 0 };
  session.update({ candidates, sketch: null, pen: null }, "proposal", "curves");
  const now = session.transport.time();
  if (session.testing || ranges.some(([start, end]) => start <= now && now < end)) return;
  session.seek(ranges[0][0]);
}

/**
 * -1 is the original.
 * @param {Session} session
 * @param {number} index
 */
export function showCandidate(session, index) {
  if (!session.candidates) return;
  const count = session.candidates.list.length + 1;
  session.candidates.shown = ((index + 1 + count) % count) - 1;
  session.changed("proposal");
}

/** @param {Session} session */
export function keepCandidate(session) {
  session.takeUpDraft();
  if (!session.candidates) return;
  checkIdle(session);
  const { job, shown } = session.candidates;
  const notes = session.shownNotes;
  discardCandidates(session);
  if (shown < 0) return;
  const action = job.about?.action ?? "";
  if (action === FOLLOW_CURVES) session.update({ drawing: {} }, "curves");
  session.replace(action, notes);
  toast("Kept. Ctrl+Z takes it back.");
}

/** @param {Session} session */
export function discardCandidates(session) {
  session.candidates?.job.dismiss();
  session.update({ candidates: null }, "proposal");
}

/**
 * @param {Note[]} notes
 * @param {Pair[]} ranges
 */
export const countIn = (notes, ranges) =>
  ranges.reduce((sum, range) => sum + starting(notes, ...range).length, 0);
