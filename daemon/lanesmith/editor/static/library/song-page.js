// A song or an .osz that was dropped on the page, and the form that makes a new set of it.

import { DaemonError, daemon } from "../daemon/connection.js";
import { jobs } from "../daemon/jobs.js";
import { goTo } from "../routes.js";
import { fill, h } from "../ui/dom.js";
import { generateForm } from "./generate-form.js";
import { hero, trouble } from "./set-page.js";

/** @import { FormContext } from "./generate-form.js" */

/**
 * Goes on to the new set once it has been made.
 * @param {string} upload
 * @param {AbortSignal} signal
 */
function openWhenMade(upload, signal) {
  const watched = new Set();
  jobs.watch(() => {
    for (const { id, about, answer } of jobs.list) {
      if (about?.place !== upload) continue;
      if (!answer) watched.add(id);
      const made = answer?.made;
      if (made && watched.delete(id) && !made.location.endsWith(".osz"))
        goTo({ set: made.location });
    }
  }, signal);
}

/**
 * @param {FormContext} context
 * @param {string} upload
 * @param {string | null} songsFolder
 * @param {AbortSignal} signal
 */
export function songPage(context, upload, songsFolder, signal) {
  const page = h(".page", {}, trouble("Reading the file…", ""));
  daemon.call("read_upload", { upload }).then(
    ({ songs, name, downloads }) => {
      if (signal.aborted) return;
      const destination = songsFolder ? { into: songsFolder } : { into: downloads, osz: true };
      const where = songsFolder ? `a new set in ${songsFolder}` : `an .osz in ${downloads}`;
      const target = { place: upload, title: name, songs, destination, isNew: true };
      const form = generateForm(context, target, signal);
      fill(page, hero(name, `Becomes ${where}`), h(".columns.single", {}, form));
      openWhenMade(upload, signal);
    },
    (error) => {
      if (!(error instanceof DaemonError)) throw error;
      fill(page, trouble("This file can't be used", error.message));
    },
  );
  return page;
}
