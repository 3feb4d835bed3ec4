// Colours for the canvases. The page's own are in styles/base.css.

export const INK = {
  ground: "#0d0e14",
  lane: "#14151e",
  laneAlternate: "#181a25",
  edge: "#2a2d3d",
  text: "#e9eaf2",
  faint: "#8b8fa8",
  accent: "#ff66ab",
  section: "#66ccff",
  problem: "#ff5c5c",
  warning: "#ffc14d",
  wave: "#30365a",
  bass: "#4a5291",
};

export const FONT = 'Inter, "Segoe UI", system-ui, sans-serif';

// The hues that osu!'s editor gives each divisor; 0 is unsnapped.
/** @type {Record<number, string>} */
export const SNAP_COLOURS = {
  0: "#7d8194",
  1: "#f2f3f8",
  2: "#ff5468",
  3: "#c07bff",
  4: "#54aeff",
  5: "#a5e86a",
  6: "#ffab4a",
  7: "#a5e86a",
  8: "#ffe14d",
  9: "#a5e86a",
  12: "#ff8a3d",
  16: "#8f7dff",
};

export const JUDGEMENT_COLOURS = ["#9be7ff", "#ffd84d", "#7fe08a", "#5aa2ff", "#a9adc2", "#ff5c5c"];

/**
 * As the game's default skin: white and blue from the outside in, and yellow in the middle.
 * @param {number} lane
 * @param {number} keys
 */
export function laneColour(lane, keys) {
  if (lane * 2 === keys - 1) return "#ffd84d";
  return Math.min(lane, keys - 1 - lane) % 2 ? "#5cbcff" : "#eef0f8";
}

// Star rating to hue, through the blues, greens, reds and purples that players know.
const STAR_HUES = [
  [0, 215],
  [1.25, 200],
  [2, 168],
  [2.5, 105],
  [3.3, 58],
  [4.2, 10],
  [4.9, -14],
  [5.8, -54],
  [7, -115],
];

/** @param {number} stars */
export function starColour(stars) {
  const above = STAR_HUES.findIndex(([at]) => at > stars);
  if (above < 0) return `hsl(${STAR_HUES[STAR_HUES.length - 1][1]} 95% 74%)`;
  const [[low, lowHue], [high, highHue]] = STAR_HUES.slice(Math.max(0, above - 1));
  return `hsl(${Math.round(lowHue + ((highHue - lowHue) * (stars - low)) / (high - low))} 92% 68%)`;
}
