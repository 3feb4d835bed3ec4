// The form that makes new difficulties for a set.

import { daemon } from "../daemon/connection.js";
import { starColour } from "../draw/palette.js";
import { Refused } from "../model/document.js";
import { button, chips, field, group, jobBar, panel } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { lookForm } from "./look-form.js";

export const KEY_COUNTS = [4, 5, 6, 7, 8, 9].map((keys) => [keys, `${keys}K`]);
const LADDER = [1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 7, 8, 9, 10];

/** Chips of which any may be on. They add to and take from `chosen`. */
function anyOf(options, chosen, changed) {
  const show = () => element.show((value) => chosen.has(value));
  const element = chips(options, (value) => {
    if (!chosen.delete(value)) chosen.add(value);
    show();
    changed();
  });
  show();
  return element;
}

export function tellRemarks(made) {
  const own = made.difficulties.flatMap(({ version, remarks }) =>
    remarks.map((remark) => `${version}: ${remark}`),
  );
  for (const remark of [...made.remarks, ...own]) toast(remark, "warning");
}

/** `source()` is the set's folder, and `done(result)` hears of the new difficulties. */
export function generateForm({ settings, presets }, source, done) {
  const keys = new Set(settings.keys);
  const stars = new Set(settings.stars);
  const ladder = [...new Set([...LADDER, ...stars])].sort((a, b) => a - b);
  const look = lookForm(presets);
  const seed = h("input", { type: "number", min: 0, step: 1, placeholder: "Random" });
  const progress = jobBar();
  const count = h("span.faint");
  const recount = () => {
    const total = keys.size * stars.size;
    count.textContent = `${total} new ${total === 1 ? "difficulty" : "difficulties"}. Nothing is replaced.`;
  };

  async function generate() {
    const ascending = (values) => [...values].sort((a, b) => a - b);
    const difficulties = ascending(keys).flatMap((each) =>
      ascending(stars).map((level) => ({ keys: each, stars: level, ...look.look() })),
    );
    if (!difficulties.length)
      throw new Refused("Choose at least one key count and one star rating.");
    const params = { source: source(), difficulties, seed: seed.value ? Number(seed.value) : null };
    const made = await daemon.run("generate", params, (job) => {
      progress.show(job);
      start.disabled = Boolean(job);
    });
    toast(`Made ${made.difficulties.length} for ${made.title}. In osu!, press F5 at song select.`);
    tellRemarks(made);
    await done(made);
  }

  const start = button(".primary", "spark", "Generate", generate);
  const starOptions = ladder.map((level) => [
    level,
    String(level),
    { "--colour": starColour(level), "aria-label": `${level} stars` },
  ]);
  recount();
  return panel(
    "New difficulties",
    group("Keys", anyOf(KEY_COUNTS, keys, recount)),
    group("Stars", anyOf(starOptions, stars, recount)),
    look,
    field("Seed", seed),
    h(".row", {}, start, count),
    progress,
  );
}
