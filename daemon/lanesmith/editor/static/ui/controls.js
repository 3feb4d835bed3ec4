// Controls that several views use.

import { starColour } from "../draw/palette.js";
import { h, icon } from "./dom.js";

/** @import { Job } from "../daemon/jobs.js" */
/** @import { Child, IconName, Properties } from "./dom.js" */

/**
 * @template V
 * @typedef {[value: V, text: Child, properties?: Properties<HTMLButtonElement>]} Option
 */

/**
 * @param {"" | `.${string}`} kind
 * @param {IconName | null} iconName
 * @param {Child} text
 * @param {() => unknown} onclick
 */
export function button(kind, iconName, text, onclick, title = "") {
  const element = h("button", { type: "button", onclick, title }, iconName && icon(iconName), text);
  element.classList.add(...kind.split(".").slice(1));
  return element;
}

/**
 * @param {IconName} iconName
 * @param {string} title
 * @param {() => unknown} onclick
 */
export const iconButton = (iconName, title, onclick) =>
  h("button.quiet.square", { type: "button", onclick, title, "aria-label": title }, icon(iconName));

/** @param {number} stars */
export const starBadge = (stars) =>
  h("span.stars", { "--colour": starColour(stars) }, `★ ${stars.toFixed(2)}`);

/**
 * @param {string} name
 * @param {Child[]} children
 */
export const field = (name, ...children) => h("label.field", {}, h("span", {}, name), ...children);

/**
 * @param {string} name
 * @param {Child[]} children
 */
export const group = (name, ...children) =>
  h(".field", { role: "group", "aria-label": name }, h("span", {}, name), ...children);

/**
 * @param {string} title
 * @param {Child[]} children
 */
export const panel = (title, ...children) =>
  h("section.panel", { "aria-label": title }, h("h2", {}, title), ...children);

/**
 * @param {Child} text
 * @param {() => unknown} onclick
 * @param {Properties<HTMLButtonElement>} properties
 */
export const chip = (text, onclick, properties = {}) =>
  h("button.chip", { type: "button", onclick, ...properties }, text);

/**
 * A row of chips. Its `show(isOn)` lights those that are on.
 * @template V
 * @param {Option<V>[]} options
 * @param {(value: V) => unknown} choose
 */
export function chips(options, choose) {
  const buttons = options.map(([value, text, properties]) =>
    chip(text, () => choose(value), properties),
  );
  /** @param {(value: V) => boolean} isOn */
  const show = (isOn) => {
    for (const [at, [value]] of options.entries()) buttons[at].ariaPressed = String(isOn(value));
  };
  return Object.assign(h(".chips", {}, buttons), { show });
}

/**
 * Chips of which one is on.
 * @template V
 * @param {Option<V>[]} options
 * @param {V} value
 * @param {(value: V) => unknown} choose
 */
export function oneOf(options, value, choose) {
  const element = chips(options, (next) => {
    element.show((each) => each === next);
    choose(next);
  });
  element.show((each) => each === value);
  return element;
}

/**
 * @param {[value: string | number, text: string][]} options
 * @param {string | number} value
 * @param {(value: string) => unknown} choose
 */
export function dropdown(options, value, choose) {
  const items = options.map(([each, text]) => h("option", { value: each }, text));
  const list = h("select", { value }, items);
  list.addEventListener("change", () => choose(list.value));
  return list;
}

/** @typedef {{min: number, max: number, step: number, format: (value: number) => string}} Scale */

/**
 * A labelled slider that shows its value.
 * @param {string} name
 * @param {Scale & {value: number, change: (value: number) => unknown}} settings
 */
export function slider(name, { format, change, value, ...limits }) {
  const shown = h("output", { "aria-hidden": true }, format(value));
  const input = h("input", { type: "range", ...limits, value, "aria-label": name });
  input.addEventListener("input", () => {
    shown.textContent = format(input.valueAsNumber);
    change(input.valueAsNumber);
  });
  return Object.assign(h("label.slider", {}, h("span", {}, name), input, shown), { input });
}

/** Its `show(job)` shows a running job, or hides it when there is none. */
export function jobBar() {
  const [label, message] = [h("b"), h("span.faint")];
  const bar = h("progress", { max: 1 });
  /** @type {Job | null} */
  let shown = null;
  const cancel = button(".quiet", null, "Cancel", () => shown?.dismiss());
  const element = h(".job", { hidden: true }, label, message, bar, cancel);
  /** @param {Job | null} job */
  const show = (job) => {
    shown = job;
    element.hidden = !job;
    label.textContent = job?.label ?? "";
    message.textContent = job?.message ?? "";
    bar.value = job?.share ?? 0;
  };
  return Object.assign(element, { show });
}

/**
 * Opens a modal dialog, which removes itself when it closes.
 * @param {string} title
 * @param {Child[]} children
 */
export function openDialog(title, ...children) {
  const close = iconButton("close", "Close", () => dialog.close());
  const header = h("header", {}, h("h2", {}, title), close);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title }, header, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks before something that can't be undone.
 * @param {string} question
 * @param {string} verb
 * @param {() => unknown} action
 */
export function confirmThen(question, verb, action) {
  const confirm = button(".danger", null, verb, () => {
    dialog.close();
    action();
  });
  const keep = button("", null, "Keep them", () => dialog.close());
  const dialog = openDialog(question, h(".row", {}, confirm, keep));
}
