// Asks how a chart should play: a preset or an example, a second one to mix in, and single axes.

import { AXES, percent } from "../model/axes.js";
import { field, oneOf, slider } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { pickChart } from "./chart-rows.js";

const PRESET_NAMES = { ln: "Long notes" };
const presetName = (preset) => PRESET_NAMES[preset] ?? preset[0].toUpperCase() + preset.slice(1);

/** A list of styles. `ingredient()` is {preset}, {like}, or null for the first entry. */
function styleList(presets, neutral, changed) {
  let example = null;
  let last = "";
  const exampleOption = h("option", { value: "example", hidden: true });
  const onchange = async () => {
    if (list.value === "pick") {
      const picked = await pickChart("Take the style of a map");
      if (picked)
        Object.assign(exampleOption, { hidden: false, textContent: `Like ${picked.name}` });
      example = picked ?? example;
      list.value = picked ? "example" : last;
    }
    last = list.value;
    changed();
  };
  const list = h(
    "select",
    { onchange },
    h("option", { value: "" }, neutral),
    presets.map((preset) => h("option", { value: preset }, presetName(preset))),
    exampleOption,
    h("option", { value: "pick" }, "Like a map…"),
  );
  list.ingredient = () => {
    if (last === "example") return { like: example.path };
    return last ? { preset: last } : null;
  };
  return list;
}

function axisControl(axis, style) {
  const { name, about, colour } = AXES[axis];
  const set = (on, value) => {
    if (on) style[axis] = value;
    else delete style[axis];
    tick.checked = on;
  };
  const control = slider(name, {
    min: 0,
    max: 1,
    step: 0.01,
    value: 0.2,
    format: percent,
    change: (value) => set(true, value),
  });
  const onchange = () => set(tick.checked, control.querySelector("input").valueAsNumber);
  const tick = h("input", { type: "checkbox", onchange, "aria-label": `Set ${name}` });
  return h(".axis", { title: about, "--colour": colour }, tick, control);
}

/**
 * `own` gives the path of the chart being edited, whose style is the default. It also allows fades.
 * The element's `look(span)` gives the request's fields; a fade goes over `span`.
 */
export function lookForm(presets, own = null) {
  const style = {};
  let share = 0.5;
  const refresh = () => {
    mixing.hidden = !own && !first.ingredient();
    mix.hidden = !own || !second.ingredient();
    weight.hidden = !second.ingredient() || mix.value === "fade";
  };
  const first = styleList(presets, own ? "As it is" : "Typical for the stars", refresh);
  const second = styleList(presets, "Nothing", refresh);
  const mix = oneOf(
    [
      ["blend", "Blend"],
      ["fade", "Fade into it"],
    ],
    "blend",
    refresh,
  );
  const weight = slider("Its share", {
    min: 0.05,
    max: 0.95,
    step: 0.05,
    value: share,
    format: percent,
    change: (value) => (share = value),
  });
  const mixing = h(".stack", {}, field("Mix with", second), mix, weight);
  const axes = h(
    "details",
    {},
    h("summary", {}, "Fine-tune"),
    Object.keys(AXES).map((axis) => axisControl(axis, style)),
  );
  const element = h(".stack", {}, field("Style", first), mixing, axes);
  refresh();

  element.look = (span) => {
    const from = first.ingredient();
    const to = !mixing.hidden && second.ingredient();
    if (!to) return { style, blend: from ? [from] : [] };
    if (mix.value === "fade") {
      return {
        style,
        blend: from ? [from] : [],
        fade: { start_ms: span[0], end_ms: span[1], to: { blend: [to] } },
      };
    }
    return {
      style,
      blend: [
        { ...(from ?? { like: own() }), weight: 1 - share },
        { ...to, weight: share },
      ],
    };
  };
  return element;
}
