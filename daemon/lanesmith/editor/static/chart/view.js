// The chart view: puts the editor's parts together around one session.

import { Transport } from "../audio/transport.js";
import { daemon } from "../daemon/connection.js";
import { ownerTag } from "../library/chart-rows.js";
import { draftKey } from "../model/drafts.js";
import { preferences } from "../model/preferences.js";
import { Session } from "../model/session.js";
import { openPlaySettings } from "../play/settings.js";
import { testPlay } from "../play/view.js";
import { folderOf, linkTo } from "../routes.js";
import { button, iconButton, starBadge } from "../ui/controls.js";
import { fill, h, icon } from "../ui/dom.js";
import { Field } from "./field.js";
import {
  checkFile,
  discardChanges,
  exportOsz,
  keepMeasured,
  loadSong,
  readChart,
  save,
} from "./file.js";
import { inspector } from "./inspector.js";
import { rewritePanel } from "./rewrite-panel.js";
import { listenForShortcuts, showShortcuts } from "./shortcuts.js";
import { timeline } from "./timeline.js";

const PLACE_KEY = "lanesmith.place";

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
    for (const [control, verb, steps] of [
      [undo, "Undo", session.document.done],
      [redo, "Redo", session.document.undone],
    ]) {
      control.disabled = !steps.length;
      control.title = `${verb} ${steps.at(-1)?.label.toLowerCase() ?? ""}`;
    }
    const inPlace = chart.owner !== "human" && session.baseHash === chart.hash;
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
    button("", "play", "Test", actions.testPlay, "Test-play from here (T)"),
    button(
      "",
      "download",
      "Export .osz",
      () => exportOsz(session),
      "Pack the chart as shown, with its audio",
    ),
    saveButton,
  );
}

function notices(session) {
  const element = h(".notices");
  session.watch(["file"], () => {
    const lines = [
      session.baseHash !== session.chart.hash &&
        "This file has changed on disk since you began editing. Saving keeps both versions.",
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

/** Undoes or redoes, and goes to the place if it is out of sight. */
function travel(session, field, direction) {
  const step = session.travel(direction);
  const times = step ? [...step.removed, ...step.added].map((note) => note.start) : [];
  const { from, to } = field.lanes;
  if (times.length && !times.some((time) => time > from && time < to)) session.seek(times[0]);
}

function keepPlace(session, signal) {
  const [path, time] = JSON.parse(sessionStorage.getItem(PLACE_KEY)) ?? [];
  session.transport.seek(
    path === session.chart.path ? time : (session.document.notes[0]?.start ?? 0),
  );
  const store = () =>
    sessionStorage.setItem(
      PLACE_KEY,
      JSON.stringify([session.chart.path, session.transport.time()]),
    );
  addEventListener("pagehide", store, { signal });
  signal.addEventListener("abort", store);
}

export async function showChart(root, path, signal) {
  const [chart, choices] = await Promise.all([readChart(path), daemon.call("choices")]);
  if (signal.aborted) return;
  const session = new Session(chart, new Transport());
  session.transport.setVolumes(preferences.musicVolume, preferences.hitVolume);
  session.restoreDraft();
  keepPlace(session, signal);
  keepMeasured(session, signal);

  const field = new Field(session, signal);
  const rewriting = rewritePanel(session, Object.keys(choices.presets));
  const actions = {
    save: () => save(session, signal),
    travel: (direction) => travel(session, field, direction),
    regenerate: rewriting.regenerate,
    testPlay: () => testPlay(session, signal),
    focusField: () => field.canvas.focus(),
  };
  const middle = h("main.middle", {}, field.canvas, notices(session), rewriting.progress);
  fill(
    root,
    h(
      ".editor",
      {},
      header(session, actions),
      inspector(session),
      middle,
      rewriting,
      timeline(session, signal),
    ),
  );
  actions.focusField();
  listenForShortcuts(session, actions, signal);

  const catchUp = () => daemon.state === "ready" && checkFile(session, signal);
  addEventListener("focus", catchUp, { signal });
  daemon.addEventListener("state", () => catchUp() && loadSong(session), { signal });
  addEventListener(
    "storage",
    ({ key }) => key === draftKey(session.chart.path) && session.restoreDraft(),
    { signal },
  );
  addEventListener(
    "beforeunload",
    (event) => session.unsaved && !session.draftKept && event.preventDefault(),
    { signal },
  );
  signal.addEventListener("abort", () => {
    session.job?.cancel();
    session.transport.close();
  });
  loadSong(session);
}
