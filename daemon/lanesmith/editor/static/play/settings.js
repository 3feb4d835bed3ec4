// The dialog for test-play's keys, scroll speed and offset.

import { KEY_COUNTS } from "../library/generate-form.js";
import {
  bindingsFor,
  keyName,
  MOST_PLAYABLE_KEYS,
  preferences,
  setBindings,
  setPreferences,
} from "../model/preferences.js";
import { button, group, oneOf, openDialog, slider } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";

/** @import { Session } from "../model/session.js" */
/** @import { Scale } from "../ui/controls.js" */

// These leave and restart test-play, or move the focus.
const RESERVED = ["Escape", "Backquote", "Tab"];

/** @param {number} initialKeys */
function bindingEditor(initialKeys) {
  let keys = initialKeys;
  /** @type {number | null} The lane that the next key press is for. */
  let waiting = null;
  const row = h(".bindings");
  /** @param {number} lane */
  const focus = (lane) => row.querySelectorAll("button")[lane].focus();

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (waiting === null || event.code === "Tab") return;
    event.preventDefault();
    if (event.repeat) return;
    const lane = waiting;
    if (RESERVED.includes(event.code)) waiting = null;
    else {
      // A key that another lane has is swapped, so that no lane is left without one.
      const codes = bindingsFor(keys);
      setBindings(
        keys,
        codes.map((code, each) =>
          each === lane ? event.code : code === event.code ? codes[lane] : code,
        ),
      );
      waiting = lane + 1 < keys ? lane + 1 : null;
    }
    show();
    focus(waiting ?? lane);
  }

  function show() {
    /**
     * @param {string} code
     * @param {number} lane
     */
    const key = (code, lane) => {
      const onclick = () => {
        waiting = lane;
        show();
        focus(lane);
      };
      const properties = {
        onclick,
        onkeydown,
        "aria-pressed": lane === waiting,
        "aria-label": `Lane ${lane + 1}: ${keyName(code)}`,
      };
      return h("button.binding", properties, lane === waiting ? "…" : keyName(code));
    };
    fill(row, bindingsFor(keys).map(key));
  }

  /** @param {number} count */
  const choose = (count) => {
    [keys, waiting] = [count, null];
    show();
  };
  show();
  return [
    group("Keys", oneOf(KEY_COUNTS, keys, choose)),
    row,
    h(
      ".row.spread",
      {},
      h("p.hint", {}, "Click a key, then press the new ones in turn."),
      button(".quiet", null, "Defaults", () => {
        setBindings(keys, undefined);
        choose(keys);
      }),
    ),
  ];
}

/** @param {Session} session */
export function openPlaySettings(session) {
  /**
   * @param {string} name
   * @param {"scrollSpeed" | "offset"} key
   * @param {Scale} range
   */
  const setting = (name, key, range) =>
    slider(name, {
      ...range,
      value: preferences[key],
      change: (value) => setPreferences({ [key]: value }),
    });
  return openDialog(
    "Test-play settings",
    h(
      ".stack",
      {},
      bindingEditor(Math.min(session.chart.keys, MOST_PLAYABLE_KEYS)),
      setting("Scroll speed", "scrollSpeed", { min: 1, max: 40, step: 1, format: String }),
      setting("Offset", "offset", {
        min: -300,
        max: 300,
        step: 1,
        format: (value) => `${value} ms`,
      }),
      h("p.hint", {}, "Raise the offset if you tend to hit late."),
    ),
  );
}
