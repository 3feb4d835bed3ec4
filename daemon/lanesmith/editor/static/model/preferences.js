// What the user has set, kept in the browser.

const STORAGE_KEY = "lanesmith.preferences.1";

const DEFAULTS = {
  snap: 4,
  zoom: 0.3, // pixels a millisecond
  musicVolume: 0.7,
  hitVolume: 0.5,
  scrollSpeed: 20,
  offset: 0, // milliseconds by which notes come later in test-play
  /** @type {Record<number, string[] | undefined>} Key count to key codes. */
  bindings: {},
};

/** @returns {Partial<typeof DEFAULTS>} */
const stored = () => JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}");

export const preferences = { ...DEFAULTS, ...stored() };

// Other tabs set them too.
addEventListener(
  "storage",
  ({ key }) => key === STORAGE_KEY && Object.assign(preferences, stored()),
);

/** @param {Partial<typeof DEFAULTS>} changes */
export function setPreferences(changes) {
  Object.assign(preferences, changes);
  localStorage.setItem(STORAGE_KEY, JSON.stringify({ ...stored(), ...changes }));
}

/**
 * @param {number} keys
 * @param {string[] | undefined} codes Undefined gives the defaults.
 */
export const setBindings = (keys, codes) =>
  setPreferences({ bindings: { ...stored().bindings, [keys]: codes } });

const LEFT_HAND = ["KeyA", "KeyS", "KeyD", "KeyF"];
const RIGHT_HAND = ["KeyJ", "KeyK", "KeyL", "Semicolon"];
export const MOST_PLAYABLE_KEYS = 10;

/**
 * osu!'s own: outwards from the index fingers, with the space bar for a middle lane.
 * @param {number} keys
 */
export function defaultBindings(keys) {
  if (keys === 10) return [...LEFT_HAND, "KeyV", "KeyN", ...RIGHT_HAND];
  const hand = keys >> 1;
  return [
    ...LEFT_HAND.slice(4 - hand),
    ...(keys % 2 ? ["Space"] : []),
    ...RIGHT_HAND.slice(0, hand),
  ];
}

/** @param {number} keys */
export const bindingsFor = (keys) => preferences.bindings[keys] ?? defaultBindings(keys);

/** @type {Record<string, string>} */
const KEY_NAMES = {
  Semicolon: ";",
  Quote: "'",
  Comma: ",",
  Period: ".",
  Slash: "/",
  Backslash: "\\",
  BracketLeft: "[",
  BracketRight: "]",
  Minus: "-",
  Equal: "=",
};

/** @param {string} code */
export const keyName = (code) =>
  KEY_NAMES[code] ?? code.replace(/^(Key|Digit|Arrow)/, "").replace("Numpad", "Num ");
