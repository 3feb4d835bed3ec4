// A search box over the library's sets.

import { daemon } from "../daemon/connection.js";
import { button } from "../ui/controls.js";
import { fill, h, icon } from "../ui/dom.js";

const PAGE = 60;
const TYPING_PAUSE_MS = 120;

/** A steady hue for a title, in place of a thumbnail. */
export const hueOf = (text) =>
  [...text].reduce((hue, letter) => (hue * 31 + letter.codePointAt(0)) % 360, 7);

export class SetList {
  #sets = [];
  #order = "title";
  #latest = 0;
  #timer;

  /** `choose(set)` hears clicks, and `loaded(page)` each page of results. */
  constructor(choose, loaded = () => {}) {
    Object.assign(this, { choose, loaded, current: null });
    this.input = h("input", {
      type: "search",
      placeholder: "Search title, artist or mapper",
      maxLength: 200,
      "aria-label": "Search the library",
      oninput: () => {
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.load(0), TYPING_PAUSE_MS);
      },
    });
    this.count = h("span.faint");
    this.rows = h(".sets");
    const order = button(".quiet", null, "By title", () => {
      this.#order = this.#order === "title" ? "recent" : "title";
      order.textContent = this.#order === "title" ? "By title" : "Newest first";
      this.load(0);
    });
    this.element = h(
      ".set-list",
      { onkeydown: (event) => this.#onKey(event) },
      h(".search", {}, icon("search"), this.input),
      h(".row.spread", {}, this.count, order),
      this.rows,
    );
  }

  /** Fetches a page from `offset` on. Without one, it refreshes what is listed. */
  async load(offset) {
    const asked = ++this.#latest;
    const limit = offset === undefined ? Math.min(500, Math.max(PAGE, this.#sets.length)) : PAGE;
    const page = await daemon.call("library", {
      query: this.input.value,
      order: this.#order,
      offset,
      limit,
    });
    if (asked !== this.#latest) return;
    this.#sets = [...this.#sets.slice(0, offset ?? 0), ...page.sets];
    this.count.textContent = `${page.total.toLocaleString()} ${page.total === 1 ? "set" : "sets"}${page.indexing ? ", still reading…" : ""}`;
    const focused = [...this.rows.children].indexOf(document.activeElement);
    const more =
      this.#sets.length < page.total &&
      button(".quiet", null, "Show more", () => this.load(this.#sets.length));
    fill(
      this.rows,
      this.#sets.map((set) => this.#row(set)),
      more,
    );
    if (offset === 0) this.rows.scrollTop = 0;
    this.rows.children[focused]?.focus();
    this.mark(this.current);
    this.loaded(page);
  }

  mark(folder) {
    this.current = folder;
    this.#sets.forEach((set, index) =>
      this.rows.children[index].setAttribute("aria-current", set.folder === folder),
    );
  }

  #row(set) {
    return h(
      "button.set",
      { type: "button", onclick: () => this.choose(set), "--hue": hueOf(set.title) },
      h("span.tile", { "aria-hidden": true }, [...set.title][0] ?? ""),
      h(
        "span.names",
        {},
        h("b", {}, set.title),
        h("span.faint", {}, `${set.artist} · ${set.creator}`),
      ),
      set.keys.length
        ? h("span.tag", {}, set.keys.map((keys) => `${keys}K`).join(" "))
        : h("span.tag.hollow", {}, "no mania"),
    );
  }

  #onKey(event) {
    const stops = [this.input, ...this.rows.children];
    const at = stops.indexOf(event.target);
    if (event.key === "Enter" && at === 0 && this.#sets.length) this.choose(this.#sets[0]);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || at < 0) return;
    event.preventDefault();
    stops[at + step]?.focus();
  }
}
