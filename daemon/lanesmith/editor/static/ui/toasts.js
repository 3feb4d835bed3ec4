// Short messages at the bottom of the page.

import { h } from "./dom.js";

const SHOWN_MS = { note: 3500, lasting: 9000, warning: 9000, error: 9000 };

export function toast(text, kind = "note") {
  const shelf = document.getElementById("toasts");
  for (const old of [...shelf.children]) if (old.textContent === text) old.remove();
  const element = h(`.toast.${kind}`, { onclick: () => element.remove() }, text);
  shelf.append(element);
  setTimeout(() => element.remove(), SHOWN_MS[kind]);
}
