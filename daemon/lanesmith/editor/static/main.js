// Connects to the daemon, and shows the view that the address names.

import { showChart } from "./chart/view.js";
import { DaemonError, daemon } from "./daemon/connection.js";
import { showLibrary } from "./library/view.js";
import { Refused } from "./model/document.js";
import { currentRoute, folderOf, linkTo, showRoute } from "./routes.js";
import { fill, h } from "./ui/dom.js";
import { toast } from "./ui/toasts.js";

const root = document.getElementById("view");
let view = new AbortController(); // aborting it closes the view
let waiting = true; // for the connection, to show a view

/** Moves a token from the address to this tab's storage. Returns whether it is a new one. */
function takeToken() {
  const { token, ...route } = currentRoute();
  if (!token) return false;
  showRoute(route);
  const isNew = token !== daemon.token;
  daemon.token = token;
  return isNew;
}

function showMessage(title, ...lines) {
  const logo = h("img", { src: "icon.svg", alt: "" });
  fill(
    root,
    h(
      "main.message",
      {},
      logo,
      h("h1", {}, title),
      lines.map((line) => h("p", {}, line)),
    ),
  );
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
  const { signal } = (view = new AbortController());
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = "Lanesmith";
  document.getElementById("offline").hidden = true;
  waiting = daemon.state !== "ready";
  if (daemon.state === "refused") return showLocked();
  if (waiting)
    return showMessage("Waiting for Lanesmith", "This page connects as soon as it is running.");
  const { chart, set } = currentRoute();
  try {
    await (chart ? showChart(root, chart, signal) : showLibrary(root, set, signal));
  } catch (error) {
    if (!(error instanceof DaemonError || error instanceof Refused)) throw error;
    if (signal.aborted) return;
    waiting = daemon.state !== "ready";
    // A chart of another mode, or without timing, still has a set to generate for.
    const route = error instanceof Refused ? { set: folderOf(chart) } : {};
    showMessage(
      "This can't be opened",
      error.message,
      h("a", { href: linkTo(route) }, "Go to the library"),
    );
  }
}

// Any action may be refused or fail at the daemon, and this is where the user hears of it.
function report(error, event) {
  const expected = error instanceof DaemonError || error instanceof Refused;
  if (expected) event.preventDefault();
  if (!expected) toast(`Something went wrong in the editor: ${error?.message}`, "error");
  else if (!error.cancelled) toast(error.message, error instanceof Refused ? "note" : "error");
}

addEventListener("error", (event) => event.error && report(event.error, event));
addEventListener("unhandledrejection", (event) => report(event.reason, event));
addEventListener("hashchange", () => (takeToken() ? location.reload() : showView()));

// A control that kept the focus after a click would take keys from the shortcuts.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true), true);
addEventListener("keydown", () => (byPointer = false), true);
for (const [type, controls] of [
  ["click", ".editor :is(button, summary)"],
  ["change", ".editor :is(select, [type=range], [type=checkbox])"],
]) {
  addEventListener(type, (event) => byPointer && event.target.closest(controls)?.blur());
}

daemon.addEventListener("state", () => {
  document.getElementById("offline").hidden = daemon.state !== "offline";
  if (waiting || daemon.state === "refused") showView();
});

takeToken();
if (daemon.token) daemon.open();
else showLocked();
