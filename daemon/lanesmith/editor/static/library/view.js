// The library: sets on the left, and the chosen set or song on the right.

import { daemon } from "../daemon/connection.js";
import { jobs } from "../daemon/jobs.js";
import { allDrafts, dropDraft } from "../model/drafts.js";
import { linkTo, reopen, showRoute } from "../routes.js";
import { button, confirmThen, iconButton } from "../ui/controls.js";
import { fill, h, isForControl } from "../ui/dom.js";
import { formState, storeFormState } from "./generate-form.js";
import { historyButtons } from "./history.js";
import { listPresets } from "./look-form.js";
import { SetList } from "./set-list.js";
import { setPage } from "./set-page.js";
import { songPage } from "./song-page.js";
import { askForSongsFolder, noSongsYet } from "./songs-folder.js";
import { songPicker } from "./uploading.js";

/** @import { Settings } from "protocol" */
/** @import { Route } from "../routes.js" */

/** @param {AbortSignal} signal */
function unsavedWork(signal) {
  const element = h(".drafts");
  /** @param {{path: string, title: string, version: string}} draft */
  const row = ({ path, title, version }) => {
    const discard = () =>
      confirmThen("Discard your unsaved changes?", "Discard", () => {
        dropDraft(path);
        show();
      });
    const link = h("a", { href: linkTo({ chart: path }) }, `${title} [${version}]`);
    const tag = h("span.tag.unsaved", {}, "Unsaved");
    return h(".row", {}, tag, link, iconButton("trash", "Discard", discard));
  };
  const show = () => {
    const unsaved = allDrafts().filter((draft) => draft.unsaved);
    fill(element, unsaved.map(row));
  };
  addEventListener("storage", show, { signal });
  show();
  return element;
}

/**
 * Calls `action` whenever a job has ended, since it may have written something.
 * @param {() => unknown} action
 * @param {AbortSignal} signal
 */
function afterJobs(action, signal) {
  const running = () => jobs.list.filter((job) => !job.answer).map((job) => job.id);
  let before = running();
  jobs.watch(() => {
    const now = running();
    if (before.some((id) => !now.includes(id))) action();
    before = now;
  }, signal);
}

/**
 * @param {HTMLElement} root
 * @param {Route} route
 * @param {AbortSignal} signal
 */
export async function showLibrary(root, route, signal) {
  const [current, presets, status] = await Promise.all([
    daemon.call("get_settings", {}),
    listPresets(),
    daemon.call("status", {}),
  ]);
  if (signal.aborted) return;
  const settings = /** @type {Required<Settings>} */ (current.settings);
  const context = { settings, presets, state: formState(settings) };
  addEventListener("pagehide", () => storeFormState(context.state), { signal });
  signal.addEventListener("abort", () => storeFormState(context.state));

  const detail = h("main.detail");
  /** @type {(HTMLElement & {refresh?: () => unknown}) | null} */
  let page = null;
  let closing = new AbortController();
  signal.addEventListener("abort", () => closing.abort());

  // The old page goes at once, so that no form is left that would write into another set.
  /** @param {string} folder */
  function showSet(folder) {
    if (signal.aborted || (page && folder === list.current)) return;
    closing.abort();
    closing = new AbortController();
    const isFollowed = ["/", "\\"].some((slash) => folder.startsWith(status.songs + slash));
    page = setPage(context, folder, isFollowed, refresh, closing.signal);
    list.mark(folder);
    showRoute({ set: folder });
    fill(detail, page);
  }

  function startOver() {
    if (!route.song) showRoute({});
    reopen();
  }

  const prompt = noSongsYet(status.songs, startOver);
  const list = new SetList(
    (chosen) => showSet(chosen.folder),
    ({ sets, indexing }) => {
      if (page) return;
      if (sets.length) showSet(sets[0].folder);
      else if (!indexing && !list.input.value && !prompt.isConnected) fill(detail, prompt);
    },
  );
  const history = historyButtons(refresh);
  const problems = h(".stack.tight");

  async function refresh() {
    if (daemon.state !== "ready" || signal.aborted) return;
    const [now] = await Promise.all([
      daemon.call("status", {}),
      list.load(),
      history.refresh(),
      page?.refresh?.(),
    ]);
    fill(
      problems,
      now.problems.map((text) => h("p.banner", {}, text)),
    );
  }

  const folder = button(
    ".quiet",
    "folder",
    h("span", {}, status.songs ?? "Choose the Songs folder…"),
    () => askForSongsFolder(status.songs, startOver),
    "Change the Songs folder",
  );
  folder.ariaLabel = folder.title;
  const brand = h("header.brand", {}, h("img", { src: "icon.svg", alt: "" }), "Lanesmith");
  const foot = h("footer", {}, problems, history, folder);
  const nav = h("nav", {}, brand, songPicker(), unsavedWork(signal), list.element, foot);
  fill(root, h(".library", {}, nav, detail));
  list.input.focus();

  daemon.on("library_changed", refresh, signal);
  daemon.on("state", refresh, signal);
  daemon.on(
    "settings_changed",
    (changed) => {
      const fresh = /** @type {Required<Settings>} */ (changed.settings);
      if (fresh.songs !== settings.songs) startOver();
      else if (formState(fresh).defaults !== context.state.defaults) reopen();
    },
    signal,
  );
  addEventListener("focus", refresh, { signal });
  afterJobs(refresh, signal);
  /** @param {KeyboardEvent} event */
  const focusSearch = (event) => {
    if (event.key !== "/" || isForControl(event)) return;
    event.preventDefault();
    list.input.select();
  };
  addEventListener("keydown", focusSearch, { signal });

  if (route.song) {
    page = songPage(context, route.song, status.songs, closing.signal);
    fill(detail, page);
  } else if (route.set) showSet(route.set);
  await refresh();
}
