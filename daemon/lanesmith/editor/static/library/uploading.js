// Sends a song or an .osz to the daemon, since a page can't learn a file's path.

import { daemon } from "../daemon/connection.js";
import { jobs } from "../daemon/jobs.js";
import { Refused } from "../model/document.js";
import { goTo } from "../routes.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";

const PIECE_BYTES = 2 ** 21;
const SUFFIXES = ".mp3,.ogg,.wav,.flac,.m4a,.opus,.osz";

/**
 * @param {Blob} piece
 * @returns {Promise<string>}
 */
const inBase64 = (piece) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Refused("That can't be read. Is it a folder?"));
    reader.readAsDataURL(piece);
  });

/** @param {File} file */
function upload(file) {
  const { name, size } = file;
  return jobs.track(`Read ${name}`, null, async (_, cancelled, advance) => {
    // An empty first piece, so that a file that is too large is refused at once.
    const started = await daemon.call("upload", { name, size, data: "" });
    for (let at = 0; at < size && !cancelled.aborted; at += PIECE_BYTES) {
      const data = await inBase64(file.slice(at, at + PIECE_BYTES));
      await daemon.call("upload", { ...started, name, size, data });
      advance(Math.min(1, (at + PIECE_BYTES) / size));
    }
    if (!cancelled.aborted) goTo({ song: started.upload });
  });
}

export function songPicker() {
  const input = h("input", { type: "file", accept: SUFFIXES, hidden: true });
  input.addEventListener("change", () => {
    const [file] = input.files ?? [];
    input.value = "";
    if (file) upload(file);
  });
  return h(
    ".stack.tight",
    {},
    button("", "plus", "Start from a song…", () => input.click()),
    h("p.hint", {}, "Or drop a song or .osz, up to 256 MB."),
    input,
  );
}

/** On every view, or the browser would leave the editor for the file. */
export function acceptDrops() {
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = "copy";
  });
  addEventListener("drop", (event) => {
    const [file, ...others] = event.dataTransfer?.files ?? [];
    if (!file) return;
    event.preventDefault();
    if (others.length) throw new Refused("Drop one song or .osz at a time.");
    upload(file);
  });
}
