// Connects to the daemon, and shows the view that the address names.

import { showChart } from "./chart/view.js";
import { DaemonError, daemon } from "./daemon/connection.js";
import { borrowToken, readToken, shareToken, storeToken } from "./daemon/token.js";
import { keepModelsWarm } from "./daemon/warming.js";
import { acceptDrops } from "./library/uploading.js";
import { showLibrary } from "./library/view.js";
import { Refused } from "./model/document.js";
import { currentRoute, folderOf, linkTo, showRoute } from "./routes.js";
import { byId, fill, h } from "./ui/dom.js";
import { showJobs } from "./ui/job-list.js";
import { tameClicks } from "./ui/pointer.js";
import { toast } from "./ui/toasts.js";

/** @import { Child } from "./ui/dom.js" */

const ASK_TABS_MS = 400; // before saying that the page has no token

const root = byId("view");
let view = new AbortController(); // aborting it closes the view
let waiting = true; // for the connection, to show a view

/** Moves a token from the address to this tab's storage. Returns whether it is a new one. */
function takeToken() {
  const { token, ...route } = currentRoute();
  if (!token) return false;
  showRoute(route);
  const isNew = token !== readToken();
  storeToken(token);
  return isNew;
}

/**
 * @param {string} title
 * @param {Child[]} lines
 */
function showMessage(title, ...lines) {
  const logo = h("img", { src: "icon.svg", alt: "" });
  const paragraphs = lines.map((line) => h("p", {}, line));
  fill(root, h("main.message", {}, logo, h("h1", {}, title), paragraphs));
}

function showLocked() {
  showMessage(
    "Open the editor from Lanesmith",
    "Choose the editor in the tray menu, or run “lanesmith edit”. That gives this page its key.",
    "Unsaved work is still kept in this browser.",
  );
}

async function showView() {
  view.abort();
  view = new AbortController();
  const { signal } = view;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = "Lanesmith";
  byId("offline").hidden = true;
  waiting = daemon.state !== "ready";
  if (daemon.state === "refused" || !readToken()) return showLocked();
  if (waiting)
    return showMessage("Waiting for Lanesmith", "This page connects as soon as it is running.");
  const route = currentRoute();
  try {
    await (route.chart ? showChart(root, route.chart, signal) : showLibrary(root, route, signal));
  } catch (error) {
    if (!(error instanceof DaemonError || error instanceof Refused)) throw error;
    if (signal.aborted) return;
    waiting = daemon.state !== "ready";
    // A chart of another mode, or without timing, still has a set to generate for.
    const back = error instanceof Refused && route.chart ? { set: folderOf(route.chart) } : {};
    const link = h("a", { href: linkTo(back) }, "Go to the library");
    showMessage("This can't be opened", error.message, link);
  }
}

/**
 * Any action may be refused or fail at the daemon, and this is where the user hears of it.
 * @param {Error | undefined} error
 * @param {Event} event
 */
function report(error, event) {
  if (error instanceof Refused) toast(error.message);
  else if (!(error instanceof DaemonError))
    return toast(`Something went wrong in the editor: ${error?.message}`, "error");
  else if (!error.cancelled) toast(error.message, "error");
  event.preventDefault();
}

addEventListener("error", (event) => event.error && report(event.error, event));
addEventListener("unhandledrejection", (event) => report(event.reason, event));
addEventListener("hashchange", () => (takeToken() ? location.reload() : showView()));

daemon.on("state", () => {
  byId("offline").hidden = daemon.state !== "offline";
  if (waiting || daemon.state === "refused") showView();
  if (daemon.state === "refused") borrowToken().then(() => location.reload());
});

tameClicks();
acceptDrops();
showJobs();
keepModelsWarm();
shareToken(() => daemon.state === "ready");
takeToken();
if (!readToken()) {
  const timer = setTimeout(showLocked, ASK_TABS_MS);
  await borrowToken();
  clearTimeout(timer);
}
daemon.open();
