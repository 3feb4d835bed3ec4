// The style axes and the plan's curves, as the page names and colours them.

export const AXES = {
  ln: { name: "Holds", colour: "#5fe3b0", about: "The share of notes that are holds" },
  inverse: {
    name: "Inverse",
    colour: "#c07bff",
    about: "Holds that last almost to the lane's next note",
  },
  short_ln: { name: "Short holds", colour: "#a5e86a", about: "Holds of 125 ms or less" },
  jack: { name: "Jacks", colour: "#ffab4a", about: "Notes that quickly repeat a lane" },
  delay: {
    name: "Delay",
    colour: "#54aeff",
    about: "Rows so close that they play as a broken chord",
  },
  chords: { name: "Chords", colour: "#ffe14d", about: "Rows of two or more notes" },
};

export const CURVES = {
  stars: { name: "Difficulty", colour: "#ff66ab", about: "The stars of each bar" },
  ...AXES,
};

/** @typedef {keyof typeof AXES} Axis */
/** @typedef {keyof typeof CURVES} Channel */

export const AXIS_NAMES = /** @type {Axis[]} */ (Object.keys(AXES));
export const CHANNELS = /** @type {Channel[]} */ (Object.keys(CURVES));

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/**
 * @param {Channel} channel
 * @param {number} value
 */
export const formatCurve = (channel, value) =>
  channel === "stars" ? `${value.toFixed(1)}★` : percent(value);
