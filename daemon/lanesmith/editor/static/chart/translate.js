// The dialog that makes a new difficulty with this chart's rhythm.

import { KEY_COUNTS } from "../library/generate-form.js";
import { lookForm } from "../library/look-form.js";
import { field, group, oneOf, openDialog } from "../ui/controls.js";
import { h, icon } from "../ui/dom.js";
import { startOnNotes } from "./rewriting.js";

/** @import { Preset } from "../library/look-form.js" */
/** @import { Session } from "../model/session.js" */

/**
 * @param {Session} session
 * @param {Preset[]} presets
 */
export function askToTranslate(session, presets) {
  session.checkEditable();
  let keys = session.chart.keys === 4 ? 7 : 4;
  const keyChips = oneOf(KEY_COUNTS, keys, (count) => {
    keys = count;
  });
  const stars = h("input", {
    type: "number",
    min: 1,
    max: 10,
    step: "any",
    placeholder: "As they come",
  });
  const form = lookForm(presets);
  const onsubmit = () => {
    const { preset, blend, style } = form.look();
    const params = { keys, stars: stars.value ? stars.valueAsNumber : null, preset, blend, style };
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
        "Makes a new difficulty with this chart's rhythm. Set the stars for an easier or harder version.",
      ),
      group("Keys", keyChips),
      field("Stars", stars),
      form,
      h("button.primary", {}, icon("swap"), "Translate"),
    ),
  );
}
