// How a difficulty is shown in a list, and a dialog for picking one.

import { daemon } from "../daemon/connection.js";
import { openDialog, starBadge } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { SetList } from "./set-list.js";

export const MANIA = 3;
const OTHER_MODES = ["osu!", "osu!taiko", "osu!catch"];
const OWNERS = { generated: "Generated", auto_filled: "Auto-filled", edited: "Edited by you" };

export const ownerTag = (chart) =>
  chart.owner !== "human" && h("span.tag.ours", {}, OWNERS[chart.owner]);

/** The parts of a row. */
export const describeChart = (chart) => [
  h("span.tag", {}, chart.mode === MANIA ? `${chart.keys}K` : OTHER_MODES[chart.mode]),
  chart.mode === MANIA && chart.stars !== null && starBadge(chart.stars),
  h("span.names", {}, h("b", {}, chart.version), h("span.faint", {}, chart.creator)),
  ownerTag(chart),
];

/** Resolves to {path, name}, or to null if the dialog is closed. */
export function pickChart(title) {
  return new Promise((resolve) => {
    const charts = h(
      ".charts",
      {},
      h("p.faint", {}, "Choose a set, then one of its difficulties."),
    );
    const list = new SetList(async ({ folder }) => {
      list.mark(folder);
      const set = await daemon.call("read_set", { folder });
      if (list.current !== folder) return;
      const pick = (chart) => {
        resolve({ path: chart.path, name: `${set.title} [${chart.version}]` });
        dialog.close();
      };
      const rows = set.difficulties
        .filter((chart) => chart.mode === MANIA)
        .map((chart) =>
          h("button.chart-row", { onclick: () => pick(chart) }, describeChart(chart)),
        );
      fill(charts, rows.length ? rows : h("p.faint", {}, "This set has no osu!mania difficulty."));
      rows[0]?.focus();
    });
    const dialog = openDialog(title, h(".picker", {}, list.element, charts));
    const refresh = () => list.load();
    daemon.addEventListener("library_changed", refresh);
    dialog.addEventListener("close", () => {
      daemon.removeEventListener("library_changed", refresh);
      resolve(null);
    });
    list.input.focus();
    list.load(0);
  });
}
