// How a difficulty is shown in a list, and a dialog for picking one.

import { daemon } from "../daemon/connection.js";
import { AXES, AXIS_NAMES, percent } from "../model/axes.js";
import { openDialog, starBadge } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { SetList } from "./set-list.js";

/** @import { ChartSummary } from "protocol" */
/** @import { Child } from "../ui/dom.js" */

export const MANIA = 3;
const OTHER_MODES = ["osu!", "osu!taiko", "osu!catch"];
const OWNERS = { generated: "Generated", auto_filled: "Auto-filled", edited: "Edited by you" };
const NOTABLE_SHARE = 0.05;

/** @param {Pick<ChartSummary, "owner">} chart */
export const ownerTag = ({ owner }) => owner !== "human" && h("span.tag.ours", {}, OWNERS[owner]);

/** @param {ChartSummary} chart */
function styleOf({ style }) {
  // Inverse and short holds are shares of the holds, which say little of a few.
  const kinds = style.ln >= 4 * NOTABLE_SHARE ? [] : ["inverse", "short_ln"];
  return AXIS_NAMES.filter((axis) => style[axis] >= NOTABLE_SHARE && !kinds.includes(axis)).map(
    (axis) =>
      h(
        "span.share",
        { "--colour": AXES[axis].colour },
        `${AXES[axis].name} ${percent(style[axis])}`,
      ),
  );
}

/**
 * The parts of a row. `children` are further tags.
 * @param {ChartSummary} chart
 * @param {Child[]} children
 */
export const describeChart = (chart, ...children) => [
  h("span.tag", {}, chart.mode === MANIA ? `${chart.keys}K` : OTHER_MODES[chart.mode]),
  chart.mode === MANIA && starBadge(chart.stars),
  h(
    "span.about",
    {},
    h("span", {}, h("b", {}, chart.version), ownerTag(chart), ...children),
    h("span.faint", {}, h("span", {}, chart.creator), styleOf(chart)),
  ),
];

/**
 * @param {string} title
 * @returns {Promise<{like: string, name: string} | null>} Null if the dialog is closed.
 */
export function pickChart(title) {
  return new Promise((resolve) => {
    const charts = h(
      ".charts",
      {},
      h("p.faint", {}, "Choose a set, then one of its difficulties."),
    );
    const list = new SetList(async ({ folder }) => {
      list.mark(folder);
      fill(charts);
      const set = await daemon.call("read_set", { folder });
      if (list.current !== folder) return;
      /** @param {ChartSummary} chart */
      const pick = (chart) => {
        resolve({ like: chart.path, name: `${set.title} [${chart.version}]` });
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
    const open = new AbortController();
    daemon.on("library_changed", () => list.load(), open.signal);
    dialog.addEventListener("close", () => {
      open.abort();
      resolve(null);
    });
    list.input.focus();
    list.load(0);
  });
}
