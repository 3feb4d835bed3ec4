// Messages, in a bar of their own below the view so that they cover nothing.

import { iconButton } from "./controls.js";
import { byId, fill, h } from "./dom.js";

const NOTE_MS = 5000;

/**
 * A note passes, and the other kinds stay until they are dismissed.
 * @param {string} text
 * @param {"note" | "lasting" | "warning" | "error"} kind
 */
export function toast(text, kind = "note") {
  if (kind === "note") {
    const note = h("span", { title: text }, text);
    fill(byId("note"), note);
    setTimeout(() => note.remove(), NOTE_MS);
    return;
  }
  const shelf = byId("messages");
  for (const old of [...shelf.children]) if (old.textContent === text) old.remove();
  const close = iconButton("close", "Dismiss", () => element.remove());
  const element = h(`.toast.${kind}`, {}, h("span.grow", {}, text), close);
  shelf.prepend(element);
}
