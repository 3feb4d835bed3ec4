// Builds elements. Strings only ever become text nodes, so a map's title can't become markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/**
 * @template {string} S
 * @typedef {S extends `${infer Tag}.${string}` ? Tag : S} TagOf
 */
/**
 * @template {string} Tag
 * @typedef {Tag extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag] : HTMLElement} ElementOf
 */
/**
 * @template E
 * @typedef {{[K in keyof E]?: string extends E[K] ? E[K] | number : E[K]}
 *   & Record<`${string}-${string}`, string | number | boolean>} Properties
 */

/**
 * h("button.primary", {onclick}, "Save"). Dashed names are attributes; "--x" is a CSS variable.
 * @template {string} S
 * @param {S} selector
 * @param {Properties<ElementOf<TagOf<S>>>} [properties]
 * @param {Child[]} children
 */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  // First, since a <select> takes a value only once it has options.
  fill(element, ...children);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (name.includes("-")) element.setAttribute(name, String(value));
    // As a listener, since a handler property that returns false cancels its event.
    else if (name.startsWith("on"))
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else Reflect.set(element, name, value);
  }
  return /** @type {ElementOf<TagOf<S>>} */ (element);
}

/**
 * Replaces the children, leaving out null and false.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const leaves = children.flat(2).filter((child) => child != null && child !== false);
  element.replaceChildren(...leaves.map((leaf) => (leaf instanceof Node ? leaf : String(leaf))));
}

/**
 * One of index.html's elements.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * "1 set", or "1,200 sets".
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString()} ${count === 1 ? noun : plural}`;

/** @typedef {keyof typeof ICONS} IconName */

const ICONS = {
  back: "M15 5l-7 7 7 7",
  play: "M7 4.5v15l13-7.5z",
  pause: "M8 5v14M16 5v14",
  undo: "M9 14L4 9l5-5M4 9h10.5a5.5 5.5 0 010 11H11",
  redo: "M15 14l5-5-5-5M20 9H9.5a5.5 5.5 0 000 11H13",
  section: "M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M8 12h8",
  pencil: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 018 0v3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  spark: "M11 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2zM19 3v4M17 5h4",
  up: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  keys: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
  sliders: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4v6M9 14v6",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  search: "M4 11a7 7 0 1014 0 7 7 0 00-14 0M16 16l5 5",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 13l4 4L19 7",
  minus: "M5 12h14",
  plus: "M12 5v14M5 12h14",
  folder: "M3 6h6l2 2h10v11H3z",
  swap: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
};

/** @param {IconName} name */
export function icon(name) {
  /** @param {string} tag */
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  svg.appendChild(make("path")).setAttribute("d", ICONS[name]);
  return svg;
}

/**
 * Whether a key press is the focused control's own business.
 * @param {KeyboardEvent} event
 */
export function isForControl(event) {
  const { target } = event;
  // By the event's path too, since its own handler may have closed the dialog by now.
  const inDialog = event.composedPath().some((node) => node instanceof HTMLDialogElement);
  if (inDialog || document.querySelector("dialog[open]")) return true;
  if (event.key === "Escape" || !(target instanceof Element)) return false;
  if (target.matches("input[type=text], input[type=search], input[type=number], select")) {
    return !((event.ctrlKey || event.metaKey) && event.key === "s");
  }
  if (target.matches("input[type=range], input[type=radio]"))
    return /^(Arrow|Page|Home|End)/.test(event.key);
  return target.matches("button, a, summary, input") && [" ", "Enter"].includes(event.key);
}
