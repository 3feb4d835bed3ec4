// Has the daemon load its models while someone is at the page, before they ask for anything.

import { DaemonError, daemon } from "./connection.js";

const ASK_EVERY_MS = 5000;

export function keepModelsWarm() {
  let askedAt = -Infinity;
  const ask = () => {
    if (daemon.state !== "ready" || performance.now() - askedAt < ASK_EVERY_MS) return;
    askedAt = performance.now();
    daemon.call("warm_up", {}).catch((error) => {
      if (!(error instanceof DaemonError)) throw error;
    });
  };
  daemon.on("state", ask);
  for (const name of ["focus", "pointerdown", "dragenter"])
    addEventListener(name, ask, { capture: true });
  // Not while a chart is played, when loading could cost frames.
  addEventListener("keydown", () => document.querySelector(".play") || ask(), { capture: true });
}
