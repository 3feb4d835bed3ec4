// Controls that several views use.

import { starColour } from "../draw/palette.js";
import { h, icon } from "./dom.js";

export const button = (kind, iconName, text, onclick, title = "") =>
  h(`button${kind}`, { type: "button", onclick, title }, iconName && icon(iconName), text);

export const iconButton = (iconName, title, onclick) =>
  h("button.quiet.square", { type: "button", onclick, title, "aria-label": title }, icon(iconName));

export const starBadge = (stars) =>
  h("span.stars", { "--colour": starColour(stars) }, `★ ${stars.toFixed(2)}`);

export const field = (name, ...controls) => h("label.field", {}, h("span", {}, name), ...controls);

export const group = (name, ...controls) =>
  h(".field", { role: "group", "aria-label": name }, h("span", {}, name), ...controls);

export const panel = (title, ...children) =>
  h("section.panel", { "aria-label": title }, h("h2", {}, title), ...children);

/** A button that is on or off. */
export const chip = (text, pressed, onclick, properties = {}) =>
  h("button.chip", { type: "button", onclick, "aria-pressed": pressed, ...properties }, text);

/** A row of chips for `options` of [value, text]. `show(isOn)` lights those that are on. */
export function chips(options, choose) {
  const buttons = options.map(([value, text, properties]) =>
    chip(text, false, () => choose(value), properties),
  );
  const element = h(".chips", {}, buttons);
  element.show = (isOn) =>
    buttons.forEach((each, index) => each.setAttribute("aria-pressed", isOn(options[index][0])));
  return element;
}

/** Chips of which one is on. The element's `value` is the chosen one. */
export function oneOf(options, value, chosen = () => {}) {
  const set = (next) => {
    element.value = next;
    element.show((each) => each === next);
  };
  const element = chips(options, (next) => (set(next), chosen(next)));
  set(value);
  return element;
}

export const dropdown = (options, value, choose) =>
  h(
    "select",
    { value, onchange: (event) => choose(event.target.value) },
    options.map(([each, text]) => h("option", { value: each }, text)),
  );

/** A labelled slider that shows its value. */
export function slider(name, { format, change, ...range }) {
  const shown = h("output", { "aria-hidden": true }, format(range.value));
  const oninput = () => {
    shown.textContent = format(input.valueAsNumber);
    change(input.valueAsNumber);
  };
  const { value, ...limits } = range;
  const input = h("input", { type: "range", ...limits, value, oninput, "aria-label": name });
  return h("label.slider", {}, h("span", {}, name), input, shown);
}

/** Shows a job of {label, share, cancel}, or hides when there is none. */
export function jobBar() {
  const text = h("span");
  const bar = h("progress", { max: 1 });
  const cancel = button(".quiet", null, "Cancel");
  const element = h(".job", { hidden: true, role: "status" }, text, cancel, bar);
  element.show = (job) => {
    element.hidden = !job;
    if (!job) return;
    text.textContent = job.label;
    bar.value = job.share;
    cancel.onclick = job.cancel;
  };
  return element;
}

/** Opens a modal dialog, which removes itself when it closes. */
export function openDialog(title, ...children) {
  const close = iconButton("close", "Close", () => dialog.close());
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("header", {}, h("h2", {}, title), close),
    ...children,
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Asks before something that can't be undone. */
export function confirmThen(question, verb, action) {
  const confirm = button(".danger", null, verb, () => (dialog.close(), action()));
  const dialog = openDialog(
    question,
    h(
      ".row",
      {},
      confirm,
      button("", null, "Keep them", () => dialog.close()),
    ),
  );
}
