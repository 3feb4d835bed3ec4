// The dialog that makes a new difficulty with this chart's rhythm.

import { chartOptions } from "../library/chart-options.js";
import { KEY_COUNTS } from "../library/generate-form.js";
import { lookForm, plainLook } from "../library/look-form.js";
import { field, group, oneOf, openDialog } from "../ui/controls.js";
import { h, icon } from "../ui/dom.js";
import { startOnNotes } from "./rewriting.js";

/** @import { ChartOptions } from "../library/chart-options.js" */
/** @import { Preset } from "../library/look-form.js" */
/** @import { Session } from "../model/session.js" */

/**
 * @param {Session} session
 * @param {Preset[]} presets
 */
export function askToTranslate(session, presets) {
  session.checkEditable();
  let { keys } = session.chart;
  const keyChips = oneOf(KEY_COUNTS, keys, (count) => {
    keys = count;
  });
  const stars = h("input", {
    type: "text",
    pattern: String.raw`[ ,]*((10(\.0*)?|[1-9](\.\d*)?)([ ,]+|$))*`,
    title: "Numbers from 1 to 10",
    placeholder: "As they come, or several: 1.5 2.3",
  });
  const form = lookForm(presets, plainLook(), { neutral: "As it is", follows: false });
  /** @type {ChartOptions} */
  const options = {};
  const onsubmit = () => {
    const { preset, blend, style } = form.look();
    const levels = stars.value.match(/[\d.]+/g)?.map(Number) ?? null;
    const changed = { keys: keys === session.chart.keys ? null : keys, stars: levels };
    const params = { ...changed, preset, blend, style, ...options };
    return startOnNotes(session, "Translate", "translate", params);
  };
  openDialog(
    "Translate",
    h(
      "form.stack",
      { method: "dialog", onsubmit },
      h(
        "p.hint",
        {},
        "Makes a new difficulty with this chart's rhythm. Setting only the holds keeps its lanes, and only the rate keeps all of its notes.",
      ),
      group("Keys", keyChips),
      field("Stars", stars),
      form,
      chartOptions(options),
      h("button.primary", {}, icon("swap"), "Translate"),
    ),
  );
}
