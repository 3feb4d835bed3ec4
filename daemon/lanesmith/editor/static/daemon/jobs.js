// The daemon's jobs. Those that a page starts outlive it, and their answers wait to be seen.

import { toast } from "../ui/toasts.js";
import { DaemonError, daemon } from "./connection.js";

/** @import { Generated, Methods, Rewritten, WatchedJob } from "protocol" */
/** @import { Params } from "./connection.js" */

/**
 * @typedef {object} About What a page needs to pick up a job that another began.
 * @property {string} place The chart, set or upload that it works on.
 * @property {string} [action] The name of the undo step for its takes.
 * @property {string} [notes] The fingerprint of the notes that it began from.
 */
/** @typedef {{made?: Generated, takes?: Rewritten, failure?: string}} Answer */
/**
 * @typedef {object} Job
 * @property {string} id Unlike the daemon's numbers, never used twice.
 * @property {string} label
 * @property {string} message
 * @property {number} share
 * @property {About | null} about Null for other programs' jobs.
 * @property {Answer | null} answer Null until it has ended.
 * @property {() => unknown} dismiss Cancels it, or drops its answer.
 */

class Jobs extends EventTarget {
  /** @type {WatchedJob[]} */
  #listed = [];
  /** @type {Map<string, Answer | null>} Null while it is being fetched. */
  #answers = new Map();
  /** @type {Set<Job>} Work that the daemon does not list, or not yet. */
  #local = new Set();
  /** @type {(job: Job) => boolean} */
  #isShownElsewhere = () => false;

  constructor() {
    super();
    daemon.on("jobs_changed", ({ jobs }) => this.#take(jobs));
    daemon.on("state", () => (daemon.state === "ready" ? this.#refresh() : this.#lose()));
  }

  /** @returns {Job[]} */
  get list() {
    const listed = this.#listed.map((job) => this.#describe(job));
    const starting = [...this.#local].filter(({ id }) => !listed.some((job) => job.id === id));
    return [...listed, ...starting];
  }

  /** Those that no view is showing in a way of its own. */
  get unshown() {
    const isBeingFetched = (/** @type {Job} */ job) => this.#answers.get(job.id) === null;
    return this.list.filter((job) => !isBeingFetched(job) && !this.#isShownElsewhere(job));
  }

  /**
   * @param {(job: Job) => boolean} test
   * @param {AbortSignal} signal
   */
  showElsewhere(test, signal) {
    /** @param {(job: Job) => boolean} isShown */
    const set = (isShown) => {
      this.#isShownElsewhere = isShown;
      this.#changed();
    };
    signal.addEventListener("abort", () => set(() => false));
    set(test);
  }

  /**
   * Calls `watcher` now, and at each change.
   * @param {() => unknown} watcher
   * @param {AbortSignal} [signal]
   */
  watch(watcher, signal) {
    this.addEventListener("change", watcher, { signal });
    watcher();
  }

  /**
   * Its answer takes the place of earlier ones about the same place.
   * @template {keyof Methods} M
   * @param {M} request
   * @param {Params<M>} params
   * @param {string} label
   * @param {About} about
   */
  async start(request, params, label, about) {
    for (const old of this.list) if (old.answer && old.about?.place === about.place) old.dismiss();
    await this.track(label, about, async (job, cancelled) => {
      const asked = {
        request,
        params,
        label: label.slice(0, 500),
        about: { ...about, id: job.id },
      };
      const started = await daemon.call("start_job", asked);
      if (cancelled.aborted) await daemon.call("cancel", started);
      await this.#refresh();
    });
  }

  /**
   * Lists work that the page does itself, for as long as it takes.
   * @template T
   * @param {string} label
   * @param {About | null} about
   * @param {(job: Job, cancelled: AbortSignal, advance: (share: number) => void) => Promise<T>} work
   */
  async track(label, about, work) {
    const stop = new AbortController();
    const dismiss = () => stop.abort();
    const id = crypto.randomUUID();
    const job = { id, label, message: "", share: 0, about, answer: null, dismiss };
    this.#local.add(job);
    this.#changed();
    try {
      return await work(job, stop.signal, (share) => {
        job.share = share;
        this.#changed();
      });
    } finally {
      this.#local.delete(job);
      this.#changed();
    }
  }

  /**
   * @param {WatchedJob} listed
   * @returns {Job}
   */
  #describe({ job, label, message, running, fraction, about, done }) {
    const id = about?.id ?? String(job);
    // Until it is done, only cancel: one that has begun to write must still report what it made.
    const dismiss = () =>
      this.#listed.some((each) => each.job === job && each.about?.id === about?.id) &&
      daemon.call(done ? "forget_job" : "cancel", { job });
    return {
      id,
      label,
      message: message || (running || done ? "" : "Waiting"),
      share: fraction,
      about: about?.id ? /** @type {About} */ (about) : null,
      answer: this.#answers.get(id) ?? null,
      dismiss,
    };
  }

  async #refresh() {
    this.#take((await daemon.call("watch_jobs", {})).jobs);
  }

  /** @param {WatchedJob[]} listed */
  #take(listed) {
    this.#listed = listed.filter(({ done, about }) => !done || about?.id);
    const ids = new Set(listed.map(({ about }) => about?.id));
    for (const id of this.#answers.keys()) if (!ids.has(id)) this.#answers.delete(id);
    for (const { job, done, about } of this.#listed) {
      if (done && !this.#answers.has(about?.id)) this.#fetchAnswer(job, about?.id);
    }
    this.#changed();
  }

  /**
   * @param {number} number
   * @param {string} id
   */
  async #fetchAnswer(number, id) {
    this.#answers.set(id, null);
    /** @type {Answer} */
    let answer;
    try {
      const { result } = await daemon.call("job_result", { job: number });
      answer = { [result.candidates ? "takes" : "made"]: result };
    } catch (error) {
      if (!(error instanceof DaemonError)) throw error;
      answer = { failure: error.message };
    }
    if (this.#answers.has(id)) this.#answers.set(id, answer);
    this.#changed();
  }

  #lose() {
    for (const { label, done, about } of this.#listed) {
      if (about && !done) toast(`Lanesmith stopped during “${label}”.`, "error");
    }
    this.#take([]);
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

export const jobs = new Jobs();
