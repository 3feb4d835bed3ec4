// The chart view: puts the editor's parts together around one session.

import { Transport } from "../audio/transport.js";
import { daemon } from "../daemon/connection.js";
import { ownerTag } from "../library/chart-rows.js";
import { listPresets } from "../library/look-form.js";
import { draftKey } from "../model/drafts.js";
import { preferences } from "../model/preferences.js";
import { Session } from "../model/session.js";
import { openPlaySettings } from "../play/settings.js";
import { testPlay } from "../play/view.js";
import { folderOf, linkTo, reopen, showRoute } from "../routes.js";
import { button, iconButton, starBadge } from "../ui/controls.js";
import { fill, h, icon } from "../ui/dom.js";
import { Field } from "./field.js";
import {
  checkFile,
  discardChanges,
  exportOsz,
  keepMeasured,
  loadSong,
  openChart,
  save,
} from "./file.js";
import { inspector } from "./inspector.js";
import { rewritePanel } from "./rewrite-panel.js";
import { followJobs } from "./rewriting.js";
import { listenForShortcuts, showShortcuts } from "./shortcuts.js";
import { timeline } from "./timeline.js";

/** @import { Actions } from "./shortcuts.js" */

const PLACE_KEY = "lanesmith.place";

/**
 * @param {Session} session
 * @param {Actions} actions
 */
function header(session, actions) {
  const names = h(".names");
  const facts = h(".row.facts");
  const undo = iconButton("undo", "Undo", () => actions.travel("undo"));
  const redo = iconButton("redo", "Redo", () => actions.travel("redo"));
  const saveButton = button(".primary", null, "", actions.save, "Ctrl+S");
  const discard = button(".quiet", null, "Discard changes", () => discardChanges(session));
  session.watch(["file"], () => {
    const { chart, unsaved } = session;
    document.title = `${unsaved ? "• " : ""}${chart.title} [${chart.version}] – Lanesmith`;
    fill(
      names,
      h("h1", { title: chart.tags }, chart.title),
      h("span.faint", {}, `${chart.artist} · ${chart.version}`),
    );
    const { done, undone } = session.document;
    for (const { control, steps } of [
      { control: undo, steps: done },
      { control: redo, steps: undone },
    ]) {
      control.disabled = !steps.length;
      control.title = `${control.ariaLabel} ${steps.at(-1)?.label.toLowerCase() ?? ""}`;
    }
    const inPlace = chart.owner !== "human" && session.disk === "same";
    saveButton.textContent = !unsaved ? "Saved" : inPlace ? "Save" : "Save as new difficulty";
    saveButton.disabled = discard.hidden = !unsaved;
  });
  session.watch(["file", "analysis"], () => {
    const { chart } = session;
    const count = h(
      "span.faint.count",
      {},
      `${session.shownNotes.length.toLocaleString()} notes · OD ${chart.od}`,
    );
    fill(
      facts,
      h("span.tag", {}, `${chart.keys}K`),
      starBadge(session.analysis.stars),
      ownerTag(chart),
      count,
    );
  });
  const back = {
    href: linkTo({ set: folderOf(session.chart.path) }),
    title: "Library",
    "aria-label": "Library",
  };
  return h(
    "header.top",
    {},
    h("a.back", back, icon("back")),
    names,
    facts,
    h("span.grow"),
    discard,
    undo,
    redo,
    iconButton("keys", "Keys", () => showShortcuts(session, actions)),
    iconButton("sliders", "Test-play settings", () => openPlaySettings(session)),
    button("", "play", "Test", actions.testPlay, "Test-play the section, or from here (T)"),
    button(
      "",
      "download",
      "Export .osz",
      actions.exportOsz,
      "Pack the chart as shown, with its audio and samples",
    ),
    saveButton,
  );
}

/** @param {Session} session */
function notices(session) {
  const element = h(".notices");
  session.watch(["file"], () => {
    const lines = [
      session.disk === "changed" &&
        "This file has changed on disk since you began editing. Saving keeps both versions.",
      session.disk === "gone" && "This file is gone. Saving writes your chart as a new difficulty.",
      !session.draftKept &&
        "The browser has no room to keep your unsaved work. Save before you leave.",
      !session.chart.has_audio && "This chart's audio is missing, so only hit sounds play.",
    ];
    fill(
      element,
      lines.filter(Boolean).map((line) => h(".banner", {}, line)),
    );
  });
  return element;
}

/**
 * Undoes or redoes, and goes to the place if it is out of sight.
 * @param {Session} session
 * @param {Field} field
 * @param {"undo" | "redo"} direction
 */
function travel(session, field, direction) {
  const step = session.travel(direction);
  const times = step ? [...step.removed, ...step.added].map((note) => note.start) : [];
  const { from, to } = field.lanes;
  if (times.length && !times.some((time) => time > from && time < to)) session.seek(times[0]);
}

/**
 * The playhead and the chosen lanes outlast a reload.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
function keepPlace(session, signal) {
  const [path, time, lanes] = JSON.parse(sessionStorage.getItem(PLACE_KEY) ?? "[]");
  const isSame = path === session.chart.path;
  session.transport.seek(isSame ? time : (session.document.notes[0]?.start ?? 0));
  const chosen = session.everyLane.filter((lane) => isSame && lanes?.includes(lane));
  if (chosen.length) session.lanes = new Set(chosen);
  const store = () => {
    const place = [session.chart.path, session.transport.time(), [...session.lanes]];
    sessionStorage.setItem(PLACE_KEY, JSON.stringify(place));
  };
  addEventListener("pagehide", store, { signal });
  signal.addEventListener("abort", store);
}

/**
 * Keeps the session in step with the disk, the daemon and other tabs.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
function followOutside(session, signal) {
  const catchUp = () => checkFile(session, signal);
  addEventListener("focus", catchUp, { signal });
  daemon.on("library_changed", catchUp, signal);
  daemon.on("state", () => daemon.state === "ready" && [catchUp(), loadSong(session)], signal);
  addEventListener(
    "storage",
    ({ key }) => key === draftKey(session.chart.path) && session.takeUpDraft(),
    { signal },
  );
  // Another tab has saved, so the draft now begins from another version of the file.
  session.listen(["outdated"], () => signal.aborted || reopen());
}

/**
 * @param {HTMLElement} root
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function showChart(root, path, signal) {
  const [{ chart, disk }, presets] = await Promise.all([openChart(path), listPresets()]);
  if (signal.aborted) return;
  showRoute({ chart: chart.path });
  const session = new Session(chart, disk, new Transport());
  session.transport.setVolumes(preferences.musicVolume, preferences.hitVolume);
  keepPlace(session, signal);
  keepMeasured(session, signal);

  const field = new Field(session, signal);
  const rewriting = rewritePanel(session, presets);
  /** @type {Actions} */
  const actions = {
    save: () => save(session, signal),
    exportOsz: () => exportOsz(session, signal),
    travel: (direction) => travel(session, field, direction),
    regenerate: rewriting.regenerate,
    testPlay: () => testPlay(session, signal),
    focusField: () => field.canvas.focus(),
  };
  const middle = h("main.middle", {}, field.canvas, notices(session), rewriting.progress);
  const sides = h(".sides", {}, inspector(session), rewriting);
  fill(root, h(".editor", {}, header(session, actions), middle, sides, timeline(session, signal)));
  actions.focusField();
  listenForShortcuts(session, actions, signal);

  // Enter and the arrows are for new takes, whichever control asked for them.
  let offered = session.candidates;
  session.listen(["proposal"], () => {
    if (session.candidates && session.candidates !== offered) actions.focusField();
    offered = session.candidates;
  });
  followJobs(session, signal);
  followOutside(session, signal);
  addEventListener(
    "beforeunload",
    (event) => session.unsaved && !session.draftKept && event.preventDefault(),
    { signal },
  );
  signal.addEventListener("abort", () => session.transport.close());
  loadSong(session);
}
