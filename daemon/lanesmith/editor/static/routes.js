// The address's fragment says what is open: "#chart=PATH", "#set=FOLDER", or nothing.

export const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const linkTo = (route) => `#${new URLSearchParams(route)}`;

export const goTo = (route) => location.assign(linkTo(route));

/** Changes the address without opening anything. */
export const showRoute = (route) => history.replaceState(null, "", linkTo(route));

/** Opens the current address anew. */
export const reopen = () => dispatchEvent(new Event("hashchange"));

/** Paths are the daemon's, so on Windows they have backslashes. */
export const folderOf = (path) => path.replace(/[\\/][^\\/]*$/, "");
