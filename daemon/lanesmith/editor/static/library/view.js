// The library: sets on the left, and the chosen set with its generate form on the right.

import { daemon } from "../daemon/connection.js";
import { allDrafts, dropDraft, readDraft } from "../model/drafts.js";
import { linkTo, showRoute } from "../routes.js";
import { button, confirmThen, field, iconButton, panel } from "../ui/controls.js";
import { fill, h, isForControl } from "../ui/dom.js";
import { MANIA, describeChart } from "./chart-rows.js";
import { generateForm } from "./generate-form.js";
import { SetList, hueOf } from "./set-list.js";

function chartRow(chart, isNew) {
  if (chart.mode !== MANIA) return h(".chart-row.other", {}, describeChart(chart));
  return h(
    "a.chart-row",
    { href: linkTo({ chart: chart.path }) },
    describeChart(chart),
    isNew && h("span.tag.fresh", {}, "New"),
    readDraft(chart.path)?.unsaved && h("span.tag.unsaved", {}, "Unsaved"),
  );
}

function unsavedWork() {
  const element = h(".drafts");
  const row = ({ path, title, version }) => {
    const discard = () =>
      confirmThen("Discard your unsaved changes?", "Discard", () => (dropDraft(path), show()));
    const link = h("a", { href: linkTo({ chart: path }) }, `${title} [${version}]`);
    return h(
      ".row",
      {},
      h("span.tag.unsaved", {}, "Unsaved"),
      link,
      iconButton("trash", "Discard", discard),
    );
  };
  const show = () =>
    fill(
      element,
      allDrafts()
        .filter((draft) => draft.unsaved)
        .map(row),
    );
  show();
  return element;
}

function songsPrompt(songs) {
  const folder = h("input", {
    type: "text",
    value: songs ?? "",
    placeholder: "C:\\…\\osu!\\Songs",
  });
  const use = () =>
    daemon.call("set_settings", { changes: { songs: folder.value.trim().replace(/^"|"$/g, "") } });
  return h(
    ".message",
    {},
    h("h1", {}, "No songs yet"),
    h(
      "p",
      {},
      "Say where your osu! Songs folder is. With osu!lazer, or for a single song, use the tray menu.",
    ),
    h(".row", {}, field("Folder", folder), button(".primary", null, "Use it", use)),
  );
}

export async function showLibrary(root, folder, signal) {
  const [{ settings }, choices, status] = await Promise.all(
    ["get_settings", "choices", "status"].map((method) => daemon.call(method)),
  );
  if (signal.aborted) return;
  const detail = h("main.detail");
  const cover = h("img", { alt: "" });
  const hero = h("header.hero");
  const charts = h(".charts");
  const fresh = new Set();
  let set = null;

  const form = generateForm(
    { settings, presets: Object.keys(choices.presets) },
    () => set.folder,
    async (made) => {
      for (const { path } of made.difficulties) fresh.add(path);
      if (!signal.aborted) await showSet(list.current);
    },
  );
  const body = h(".columns", {}, panel("Difficulties", charts), form);

  async function showCover(chart) {
    // Many sets have no picture, and the hero's own colours stand in for it.
    const picture = await daemon.media("background", chart.path).then(
      (response) => response.blob(),
      () => null,
    );
    if (!picture || !set.difficulties.includes(chart)) return;
    URL.revokeObjectURL(cover.src);
    cover.src = URL.createObjectURL(picture);
    hero.prepend(cover);
  }

  async function showSet(chosen) {
    list.mark(chosen);
    const read = await daemon.call("read_set", { folder: chosen });
    if (
      signal.aborted ||
      list.current !== chosen ||
      JSON.stringify([read, ...fresh]) === hero.shown
    )
      return;
    hero.shown = JSON.stringify([read, ...fresh]);
    const sameSet = set?.folder === read.folder;
    set = read;
    showRoute({ set: chosen });
    hero.style.setProperty("--hue", hueOf(set.title));
    fill(
      hero,
      sameSet && cover.isConnected && cover,
      h("h1", {}, set.title),
      h("p", {}, set.artist),
    );
    const ordered = set.difficulties.toSorted((a, b) => (b.mode === MANIA) - (a.mode === MANIA));
    fill(
      charts,
      ordered.map((chart) => chartRow(chart, fresh.has(chart.path))),
    );
    if (!body.isConnected) fill(detail, hero, body);
    if (set.difficulties.length && !cover.isConnected) await showCover(set.difficulties[0]);
  }

  const list = new SetList(
    (chosen) => showSet(chosen.folder),
    ({ sets, indexing }) => {
      if (list.current) return;
      if (sets.length) showSet(sets[0].folder);
      else if (!indexing && !list.input.value) fill(detail, songsPrompt(status.songs));
    },
  );
  const brand = h("header.brand", {}, h("img", { src: "icon.svg", alt: "" }), "Lanesmith");
  fill(root, h(".library", {}, h("nav", {}, brand, unsavedWork(), list.element), detail));
  list.input.focus();

  const refresh = () => daemon.state === "ready" && list.load();
  daemon.addEventListener("library_changed", refresh, { signal });
  daemon.addEventListener("state", refresh, { signal });
  daemon.addEventListener(
    "auto_filled",
    ({ detail: filled }) => filled.folder === set?.folder && showSet(set.folder),
    { signal },
  );
  const focusSearch = (event) => {
    if (event.key !== "/" || isForControl(event)) return;
    event.preventDefault();
    list.input.select();
  };
  addEventListener("keydown", focusSearch, { signal });
  signal.addEventListener("abort", () => URL.revokeObjectURL(cover.src));

  if (folder) showSet(folder);
  await list.load(0);
}
