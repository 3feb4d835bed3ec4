// The form that makes new difficulties, for a set or for a song.

import { jobs } from "../daemon/jobs.js";
import { starColour } from "../draw/palette.js";
import { Refused } from "../model/document.js";
import { button, chips, dropdown, field, group, oneOf, panel } from "../ui/controls.js";
import { counted, fill, h } from "../ui/dom.js";
import { chartOptions, tickBox } from "./chart-options.js";
import { lookForm, plainLook, presetName } from "./look-form.js";
import { timingCheck } from "./timing-check.js";

/** @import { Difficulty, Settings, SongChoice } from "protocol" */
/** @import { Params } from "../daemon/connection.js" */
/** @import { Option } from "../ui/controls.js" */
/** @import { ChartOptions } from "./chart-options.js" */
/** @import { LookState, Preset } from "./look-form.js" */

/**
 * @typedef {object} FormState
 * @property {string} defaults The settings that it began from.
 * @property {boolean} usesList Whether to make the settings' own list of difficulties.
 * @property {number[]} keys
 * @property {number[]} stars
 * @property {LookState} look
 * @property {string} seed
 * @property {ChartOptions & {hit_sounds?: boolean}} [options]
 */
/** @typedef {{settings: Required<Settings>, presets: Preset[], state: FormState}} FormContext */
/**
 * @typedef {object} Target What to generate for.
 * @property {string} place The set's folder, or the upload.
 * @property {string} title
 * @property {SongChoice[]} songs
 * @property {Pick<Params<"generate">, "into" | "osz">} destination
 * @property {boolean} isNew Whether its timing is to be shown from the start.
 */

const STATE_KEY = "lanesmith.form";
/** @type {Option<number>[]} */
export const KEY_COUNTS = [4, 5, 6, 7, 8, 9].map((keys) => [keys, `${keys}K`]);
const LADDER = [1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 7, 8, 9, 10];

/** @param {number[]} values */
const ascending = (values) => [...new Set(values)].sort((a, b) => a - b);

/**
 * The form as this tab last left it, or else as the settings have it.
 * @param {Required<Settings>} settings
 * @returns {FormState}
 */
export function formState({ keys, stars, preset, style, difficulties }) {
  const defaults = JSON.stringify([keys, stars, preset, style, difficulties]);
  const stored = JSON.parse(sessionStorage.getItem(STATE_KEY) ?? "null");
  if (stored?.defaults === defaults) return stored;
  const look = { ...plainLook(), first: preset ? { preset } : null, style: { ...style } };
  return { defaults, usesList: difficulties.length > 0, keys, stars, look, seed: "" };
}

/** @param {FormState} state */
export const storeFormState = (state) => sessionStorage.setItem(STATE_KEY, JSON.stringify(state));

/**
 * Chips of which any may be on.
 * @param {Option<number>[]} options
 * @param {number[]} values
 * @param {(values: number[]) => void} choose
 */
function anyOf(options, values, choose) {
  const chosen = new Set(values);
  const element = chips(options, (value) => {
    if (!chosen.delete(value)) chosen.add(value);
    element.show((each) => chosen.has(each));
    choose(ascending([...chosen]));
  });
  element.show((each) => chosen.has(each));
  return element;
}

/**
 * The keys, stars and style. Its `list()` gives the difficulties that they make.
 * @param {FormContext} context
 * @param {() => unknown} changed
 */
function difficultyFields({ settings, presets, state }, changed) {
  /** @param {Partial<FormState>} changes */
  const update = (changes) => {
    Object.assign(state, changes);
    own.hidden = state.usesList;
    saved.hidden = !state.usesList;
    changed();
  };
  /** @type {Option<number>[]} */
  const levels = ascending([...LADDER, ...state.stars]).map((level) => [
    level,
    String(level),
    { "--colour": starColour(level), "aria-label": `${level} stars` },
  ]);
  const form = lookForm(presets, state.look);
  const own = h(
    ".stack.ladder",
    { hidden: state.usesList },
    group(
      "Keys",
      anyOf(KEY_COUNTS, state.keys, (keys) => update({ keys })),
    ),
    group(
      "Stars",
      anyOf(levels, state.stars, (stars) => update({ stars })),
    ),
    form,
  );
  const tags = settings.difficulties.map(({ keys, stars, preset }) =>
    h("span.tag", {}, `${keys}K ${stars}★ ${preset ? presetName(preset) : ""}`),
  );
  const saved = h(".chips", { hidden: !state.usesList }, tags);
  /** @type {Option<boolean>[]} */
  const ways = [
    [true, "Your saved list"],
    [false, "Choose"],
  ];
  const way = tags.length > 0 && oneOf(ways, state.usesList, (usesList) => update({ usesList }));
  /** @returns {Difficulty[]} */
  const list = () =>
    state.usesList
      ? settings.difficulties
      : state.keys.flatMap((keys) => state.stars.map((stars) => ({ keys, stars, ...form.look() })));
  return Object.assign(h(".stack", {}, way, saved, own), { list });
}

/**
 * Which of the target's songs, and its timing. Its `params()` give them to `generate`.
 * @param {Target} target
 * @param {AbortSignal} signal
 */
function songFields({ songs, isNew }, signal) {
  const holder = h("div");
  let closing = new AbortController();
  signal.addEventListener("abort", () => closing.abort());
  /** @param {SongChoice} song */
  const show = (song) => {
    closing.abort();
    closing = new AbortController();
    const check = timingCheck(song, isNew, closing.signal);
    fill(holder, check);
    return () => ({ source: song.source, ...check.params() });
  };
  let params = show(songs[0]);
  const choice = dropdown(
    songs.map(({ name }, at) => [at, name]),
    0,
    (at) => {
      params = show(songs[Number(at)]);
    },
  );
  const element = h(".stack", {}, songs.length > 1 && field("Song", choice), holder);
  return Object.assign(element, { params: () => params() });
}

/**
 * @param {FormContext} context
 * @param {Target} target
 * @param {AbortSignal} signal
 */
export function generateForm(context, target, signal) {
  const { state } = context;
  const count = h("span.faint");
  const recount = () => {
    const total = counted(fields.list().length, "new difficulty", "new difficulties");
    count.textContent = `${total}. Nothing is replaced.`;
  };
  const fields = difficultyFields(context, recount);
  const song = songFields(target, signal);
  const seed = h("input", { type: "number", min: 0, placeholder: "Random", value: state.seed });
  seed.addEventListener("input", () => Object.assign(state, { seed: seed.value }));

  state.options ??= {};
  const { options } = state;
  const hitSounds = tickBox("Hit sounds", options.hit_sounds ?? context.settings.hit_sounds, (on) =>
    Object.assign(options, { hit_sounds: on }),
  );
  const more = h(
    "details",
    { open: Object.values(options).some((value) => value !== undefined) },
    h("summary", {}, "Rate, OD, HP and hit sounds"),
    h(".stack", {}, chartOptions(options), hitSounds),
  );

  const start = button(".primary", "spark", "Generate", () => {
    const difficulties = fields.list();
    if (!difficulties.length)
      throw new Refused("Choose at least one key count and one star rating.");
    const asked = { difficulties, seed: state.seed ? Number(state.seed) : null };
    const params = { ...song.params(), ...target.destination, ...asked, ...options };
    return jobs.start("generate", params, `Generate: ${target.title}`, { place: target.place });
  });
  jobs.watch(() => {
    start.disabled = jobs.list.some((job) => job.about?.place === target.place && !job.answer);
  }, signal);
  recount();
  return panel(
    "New difficulties",
    song,
    fields,
    more,
    field("Seed", seed),
    h(".row.submit", {}, start, count),
  );
}
