// The address's fragment says what is open: "#chart=PATH", "#set=FOLDER", "#song=UPLOAD" or nothing.

/** @typedef {{chart?: string, set?: string, song?: string, token?: string}} Route */

/** @returns {Route} */
export const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Route} route */
export const linkTo = (route) => `#${new URLSearchParams(route)}`;

/** @param {Route} route */
export const goTo = (route) => location.assign(linkTo(route));

/**
 * Changes the address without opening anything.
 * @param {Route} route
 */
export const showRoute = (route) => history.replaceState(null, "", linkTo(route));

/** Opens the current address anew. */
export const reopen = () => dispatchEvent(new Event("hashchange"));

/**
 * Paths are the daemon's, so on Windows they have backslashes.
 * @param {string} path
 */
export const folderOf = (path) => path.replace(/[\\/][^\\/]*$/, "");
