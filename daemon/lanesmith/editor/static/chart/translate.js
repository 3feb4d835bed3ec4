// The dialog that makes a new difficulty with this chart's rhythm.

import { KEY_COUNTS, tellRemarks } from "../library/generate-form.js";
import { lookForm } from "../library/look-form.js";
import { goTo } from "../routes.js";
import { field, group, oneOf, openDialog } from "../ui/controls.js";
import { h, icon } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { runOnNotes } from "./rewriting.js";

export function askToTranslate(session, presets) {
  session.checkEditable();
  const keys = oneOf(KEY_COUNTS, session.chart.keys === 4 ? 7 : 4);
  const stars = h("input", {
    type: "number",
    min: 1,
    max: 10,
    step: "any",
    placeholder: "As they come",
  });
  const form = lookForm(presets);
  const onsubmit = async () => {
    const params = {
      keys: keys.value,
      stars: stars.value ? stars.valueAsNumber : null,
      ...form.look(),
    };
    const address = location.href;
    const made = await runOnNotes(session, "translate", params);
    const [{ path, version }] = made.difficulties;
    toast(`Made “${version}”.`);
    tellRemarks(made);
    if (location.href === address) goTo({ chart: path });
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
      group("Keys", keys),
      field("Stars", stars),
      form,
      h("button.primary", {}, icon("swap"), "Translate"),
    ),
  );
}
