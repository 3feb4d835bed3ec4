// Asks where osu!'s Songs folder is.

import { DaemonError, daemon } from "../daemon/connection.js";
import { field, openDialog } from "../ui/controls.js";
import { h } from "../ui/dom.js";

/**
 * @param {string | null} songs
 * @param {() => unknown} done
 */
function folderForm(songs, done) {
  const folder = h("input", {
    type: "text",
    value: songs ?? "",
    placeholder: "C:\\…\\osu!\\Songs",
  });
  const refusal = h("p.hint.remark", { role: "alert" });
  const row = h(".row", {}, field("Folder", folder), h("button.primary", {}, "Use it"));
  const form = h("form.stack", {}, row, refusal);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      // Windows' "Copy as path" adds quotes.
      const changes = { songs: folder.value.trim().replace(/^"|"$/g, "") };
      await daemon.call("set_settings", { changes });
    } catch (error) {
      if (!(error instanceof DaemonError)) throw error;
      refusal.textContent = error.message;
      return;
    }
    refusal.textContent = "";
    done();
  });
  return form;
}

/**
 * @param {string | null} songs
 * @param {() => unknown} done
 */
export function askForSongsFolder(songs, done) {
  const form = folderForm(songs, () => {
    dialog.close();
    done();
  });
  form.prepend(h("p.hint", {}, "Leave it empty, and Lanesmith looks for osu! itself."));
  const dialog = openDialog("The Songs folder", form);
  form.querySelector("input")?.select();
}

/**
 * @param {string | null} songs
 * @param {() => unknown} done
 */
export const noSongsYet = (songs, done) =>
  h(
    ".message",
    {},
    h("h1", {}, "No songs yet"),
    h("p", {}, "Say where your osu! Songs folder is, or drop a song or an .osz on this page."),
    folderForm(songs, done),
  );
