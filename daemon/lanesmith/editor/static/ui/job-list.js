// The jobs that run and those that have ended, below every view.

import { jobs } from "../daemon/jobs.js";
import { linkTo } from "../routes.js";
import { iconButton, jobBar } from "./controls.js";
import { byId, counted, h } from "./dom.js";

/** @import { Generated } from "protocol" */
/** @import { Answer, Job } from "../daemon/jobs.js" */

/** @param {Generated} made */
const isArchive = (made) => made.difficulties[0].path === made.location;

/** @param {Generated} made */
function summary(made) {
  const fresh = made.difficulties.filter((chart) => chart.new).length;
  const old = made.difficulties.length - fresh;
  if (!fresh)
    return `Nothing was written: ${made.title} has ${old > 1 ? "these" : "this"} already.`;
  return [
    `Made ${counted(fresh, "difficulty", "difficulties")} for ${made.title}.`,
    old ? `${old} more ${old > 1 ? "were" : "was"} there already.` : "",
    isArchive(made) ? `Open ${made.location} with osu!.` : "In osu!, press F5 at song select.",
  ].join(" ");
}

/** @param {Generated} made */
function remarksOf(made) {
  const own = made.difficulties.flatMap(({ version, remarks }) =>
    remarks.map((remark) => `${version}: ${remark}`),
  );
  return [...made.remarks, ...own];
}

/**
 * @param {Job} job
 * @param {Answer} answer
 */
function endedRow(job, { made, failure }) {
  const remarks = made ? remarksOf(made) : [];
  const text = made ? summary(made) : `${job.label}: ${failure ?? "the takes are ready."}`;
  const route = made ? { set: made.location } : { chart: job.about?.place };
  return h(
    `.toast.${failure ? "error" : remarks.length ? "warning" : "lasting"}`,
    {},
    h(
      "span.grow",
      {},
      text,
      remarks.map((remark) => h("p.hint.remark", {}, remark)),
    ),
    !failure && !(made && isArchive(made)) && h("a", { href: linkTo(route) }, "Open"),
    iconButton("close", "Dismiss", job.dismiss),
  );
}

export function showJobs() {
  // Rows stay in place while they change, or a click on Cancel could fall between two of them.
  /** @type {Map<string, HTMLElement & {show?: (job: Job) => void}>} */
  const rows = new Map();
  /** @param {Job} job */
  const keyOf = (job) => `${job.id} ${Boolean(job.answer)}`;
  jobs.watch(() => {
    const shown = jobs.unshown;
    for (const [key, row] of rows) {
      if (shown.some((job) => keyOf(job) === key)) continue;
      row.remove();
      rows.delete(key);
    }
    for (const job of shown) {
      if (!rows.has(keyOf(job))) {
        const row = job.answer ? endedRow(job, job.answer) : jobBar();
        rows.set(keyOf(job), row);
        byId("jobs").prepend(row);
      }
      rows.get(keyOf(job))?.show?.(job);
    }
  });
}
