// The rate, OD, HP and strictness of new difficulties.

import { field } from "../ui/controls.js";
import { h } from "../ui/dom.js";

/** @import { Params } from "../daemon/connection.js" */

/** @typedef {Pick<Params<"translate">, "rate" | "od" | "hp" | "strict">} ChartOptions */

/**
 * @param {string} name
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} change
 */
export function tickBox(name, checked, change, title = "") {
  const box = h("input", { type: "checkbox", checked });
  box.addEventListener("change", () => change(box.checked));
  return h("label.axis", { title }, box, name);
}

/**
 * The fields change `options`, which go into a request as they are.
 * @param {ChartOptions} options
 */
export function chartOptions(options) {
  /**
   * @param {"rate" | "od" | "hp"} key
   * @param {string} name
   * @param {{min: number, max: number, placeholder: string}} limits
   */
  const number = (key, name, limits) => {
    const value = String(options[key] ?? "");
    const input = h("input", { type: "number", step: "any", value, ...limits });
    input.addEventListener("input", () => {
      options[key] = input.value ? input.valueAsNumber : undefined;
    });
    return field(name, input);
  };
  const strictness = { min: 0, max: 10, placeholder: "Automatic" };
  /** @param {boolean} on */
  const setStrict = (on) => Object.assign(options, { strict: on || undefined });
  return [
    number("rate", "Rate", { min: 0.5, max: 2, placeholder: "1× the song's speed" }),
    h(".row", {}, number("od", "OD", strictness), number("hp", "HP", strictness)),
    tickBox("Strict", Boolean(options.strict), setStrict, "Breach no guideline of Easy to Hard"),
  ];
}
