// Asks how a chart should play: a preset or an example, a second one to mix in, and single axes.

import { daemon } from "../daemon/connection.js";
import { AXES, AXIS_NAMES, percent } from "../model/axes.js";
import { dropdown, field, group, oneOf, slider } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { pickChart } from "./chart-rows.js";

/** @import { Difficulty, Ingredient } from "protocol" */
/** @import { Axis } from "../model/axes.js" */
/** @import { Pair } from "../model/timing.js" */
/** @import { Option } from "../ui/controls.js" */

/** @typedef {NonNullable<Ingredient["preset"]>} Preset */
/** @typedef {{preset?: Preset, like?: string, name?: string}} Base A preset or a named example. */
/**
 * @typedef {object} LookState What the form holds, as plain data that can be stored.
 * @property {Base | null} first
 * @property {Base | null} second
 * @property {"blend" | "fade"} mix
 * @property {number} share
 * @property {Partial<Record<Axis, number>>} style
 * @property {Difficulty["follow"]} [follow]
 */
/** @typedef {(span?: Pair) => Pick<Difficulty, "preset" | "blend" | "style" | "fade" | "follow">} Look */

/** @param {Preset} preset */
export const presetName = (preset) =>
  preset === "ln" ? "Long notes" : preset[0].toUpperCase() + preset.slice(1);

export const listPresets = async () =>
  /** @type {Preset[]} */ (Object.keys((await daemon.call("choices", {})).presets));

/** @returns {LookState} */
export const plainLook = () => ({ first: null, second: null, mix: "blend", share: 0.5, style: {} });

/**
 * @param {Preset[]} presets
 * @param {string} neutral The name of the first entry, which is no style.
 * @param {Base | null} base
 * @param {(base: Base | null) => void} choose
 */
function styleList(presets, neutral, base, choose) {
  let example = base?.like ? base : null;
  /** @type {[string, string][]} */
  const named = presets.map((preset) => [preset, presetName(preset)]);
  const list = dropdown([["", neutral], ...named, ["pick", "Like a map…"]], "", async (value) => {
    if (value === "pick") {
      const picked = await pickChart("Take the style of a map");
      example = picked ?? example;
      base = picked ?? base;
    } else if (value === "example") base = example;
    else base = value ? { preset: /** @type {Preset} */ (value) } : null;
    show();
    choose(base);
  });
  const exampleOption = h("option", { value: "example" });
  list.add(exampleOption, named.length + 1);
  function show() {
    Object.assign(exampleOption, { hidden: !example, textContent: `Like ${example?.name}` });
    list.value = base?.like ? "example" : (base?.preset ?? "");
  }
  show();
  return list;
}

/**
 * @param {Axis} axis
 * @param {LookState["style"]} style
 */
function axisControl(axis, style) {
  const { name, about, colour } = AXES[axis];
  /** @param {boolean} on */
  const set = (on) => {
    if (on) style[axis] = control.input.valueAsNumber;
    else delete style[axis];
    tick.checked = on;
  };
  const scale = { min: 0, max: 1, step: 0.01, format: percent };
  const control = slider(name, { ...scale, value: style[axis] ?? 0.2, change: () => set(true) });
  const tick = h("input", {
    type: "checkbox",
    checked: axis in style,
    "aria-label": `Set ${name}`,
  });
  tick.addEventListener("change", () => set(tick.checked));
  return h(".axis", { title: about, "--colour": colour }, tick, control);
}

/**
 * The form changes `state`. Its `look(span)` gives the request's fields; a fade goes over `span`.
 * @param {Preset[]} presets
 * @param {LookState} state
 * @param {object} context
 * @param {string} [context.neutral] What no style is called.
 * @param {() => string} [context.own] The chart being edited, whose style is the default.
 * @param {boolean} [context.follows] Whether to ask which layer of the music the rows follow.
 */
export function lookForm(presets, state, context = {}) {
  const { neutral = "Typical for the stars", own, follows = true } = context;
  /** @param {Partial<LookState>} changes */
  const update = (changes) => {
    Object.assign(state, changes);
    mixing.hidden = !own && !state.first;
    mix.hidden = !own || !state.second;
    weight.hidden = !state.second || state.mix === "fade";
  };
  const firstList = styleList(presets, neutral, state.first, (first) => update({ first }));
  const secondList = styleList(presets, "Nothing", state.second, (second) => update({ second }));
  /** @type {Option<LookState["mix"]>[]} */
  const ways = [
    ["blend", "Blend"],
    ["fade", "Fade into it"],
  ];
  const mix = oneOf(ways, state.mix, (way) => update({ mix: way }));
  const scale = { min: 0.05, max: 0.95, step: 0.05, format: percent, value: state.share };
  const weight = slider("Its share", { ...scale, change: (share) => update({ share }) });
  const mixing = h(".stack", {}, field("Mix with", secondList), mix, weight);
  /** @type {Option<LookState["follow"]>[]} */
  const layers = [
    [undefined, "All"],
    ["melody", "Melody"],
    ["drums", "Drums"],
  ];
  const layer = oneOf(layers, state.follow, (follow) => update({ follow }));
  const axes = h(
    "details",
    { open: Object.keys(state.style).length > 0 || Boolean(state.follow) },
    h("summary", {}, "Fine-tune"),
    AXIS_NAMES.map((axis) => axisControl(axis, state.style)),
    follows && h(".axis", {}, group("Follow", layer)),
  );
  update({});

  /** @type {Look} */
  const look = (span) => {
    const { style, share, follow } = state;
    const [from, to] = [state.first, mixing.hidden ? null : state.second].map(
      (base) => base && { preset: base.preset, like: base.like },
    );
    if (to && state.mix === "blend") {
      const start = { ...(from ?? { like: own?.() }), weight: 1 - share };
      return { style, follow, blend: [start, { ...to, weight: share }] };
    }
    const fade = to && span ? { start_ms: span[0], end_ms: span[1], to: { blend: [to] } } : null;
    return { style, follow, fade, preset: from?.preset, blend: from?.like ? [from] : [] };
  };
  return Object.assign(h(".stack", {}, field("Style", firstList), mixing, axes), { look });
}
