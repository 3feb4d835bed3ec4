// A search box over the library's sets.

import { daemon } from "../daemon/connection.js";
import { button } from "../ui/controls.js";
import { counted, fill, h, icon } from "../ui/dom.js";

/** @import { LibraryPage, LibrarySet } from "protocol" */

const PAGE = 60;
const TYPING_PAUSE_MS = 120;

/**
 * A steady hue for a title, in place of a thumbnail.
 * @param {string} text
 */
export const hueOf = (text) =>
  [...text].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0)) % 360, 7);

export class SetList {
  /** @type {string | null} The folder that is marked. */
  current = null;
  /** @type {LibrarySet[]} */
  #sets = [];
  /** @type {"title" | "recent"} */
  #order = "title";
  #latest = 0;
  #timer = 0;

  /**
   * @param {(set: LibrarySet) => unknown} choose Hears clicks.
   * @param {(page: LibraryPage) => void} loaded Hears each page of results.
   */
  constructor(choose, loaded = () => {}) {
    this.choose = choose;
    this.loaded = loaded;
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

  /**
   * Fetches a page of the sets that match, and gives it.
   * @param {number} [offset] Without one, it refreshes what is listed.
   */
  async load(offset) {
    const asked = ++this.#latest;
    const limit = offset === undefined ? Math.min(500, Math.max(PAGE, this.#sets.length)) : PAGE;
    const page = await daemon.call("library", {
      query: this.input.value,
      order: this.#order,
      offset,
      limit,
    });
    if (asked !== this.#latest) return page;
    this.#sets = [...this.#sets.slice(0, offset ?? 0), ...page.sets];
    this.count.textContent = counted(page.total, "set") + (page.indexing ? ", still reading…" : "");
    const focused = this.#buttons.findIndex((row) => row.matches(":focus"));
    const more =
      this.#sets.length < page.total &&
      button(".quiet", null, "Show more", () => this.load(this.#sets.length));
    fill(
      this.rows,
      this.#sets.map((set) => this.#row(set)),
      more,
    );
    if (offset === 0) this.rows.scrollTop = 0;
    this.#buttons[focused]?.focus();
    this.mark(this.current);
    this.loaded(page);
    return page;
  }

  get #buttons() {
    return [...this.rows.querySelectorAll("button")];
  }

  /** @param {string | null} folder */
  mark(folder) {
    this.current = folder;
    for (const [at, set] of this.#sets.entries()) {
      this.rows.children[at].ariaCurrent = String(set.folder === folder);
    }
  }

  /** @param {LibrarySet} set */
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

  /** What is listed may still be for the words before the last key press. */
  async #chooseFirst() {
    clearTimeout(this.#timer);
    const [first] = (await this.load(0)).sets;
    if (first) this.choose(first);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const stops = [this.input, ...this.#buttons];
    const at = stops.findIndex((stop) => stop.matches(":focus"));
    if (event.key === "Enter" && at === 0) this.#chooseFirst();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || at < 0) return;
    event.preventDefault();
    stops[at + step]?.focus();
  }
}
