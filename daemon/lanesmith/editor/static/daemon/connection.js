// JSON-RPC over the daemon's websocket. It reconnects for as long as the page is open.

import { readToken, storeToken } from "./token.js";

/** @import { Methods, Notifications } from "protocol" */

/**
 * @template {keyof Methods} M
 * @typedef {Methods[M]["params"]} Params
 */
/** @typedef {Notifications & {state: null}} Events */

const RETRY_MS = 1000;
const UNAUTHORIZED = -32001;
const CANCELLED = -32003;

/** The daemon refused, or can't be reached. The message is fit to show. */
export class DaemonError extends Error {
  /**
   * @param {string} message
   * @param {number | null} code
   */
  constructor(message, code = null) {
    super(message);
    this.code = code;
  }

  get cancelled() {
    return this.code === CANCELLED;
  }
}

const GONE = "Lanesmith isn't running. Start it again, and this page will reconnect.";

export class Connection {
  /** @type {"connecting" | "ready" | "offline" | "refused"} The last is for a wrong token. */
  state = "connecting";
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<number, {resolve: (result: never) => void, reject: (error: Error) => void}>} */
  #pending = new Map();
  #nextId = 1;
  // Read once: a ticket that is stored later is for the next page, and is good only once.
  #token = "";
  #events = new EventTarget();

  /**
   * Hears a notification, or with "state", each change of the state.
   * @template {keyof Events} E
   * @param {E} name
   * @param {(params: Events[E]) => unknown} listener
   * @param {AbortSignal} [signal]
   */
  on(name, listener, signal) {
    this.#events.addEventListener(
      name,
      (event) => listener(/** @type {CustomEvent} */ (event).detail),
      { signal },
    );
  }

  open() {
    this.#token ||= readToken() ?? "";
    const socket = new WebSocket(`ws://${location.host}/ws`);
    this.#socket = socket;
    socket.onmessage = (event) => this.#receive(event.data);
    socket.onopen = () =>
      this.#send("hello", { token: this.#token }).then(
        ({ token }) => {
          this.#token = token ?? this.#token;
          if (token) storeToken(token);
          this.#become("ready");
        },
        (error) => error.code === UNAUTHORIZED && this.#become("refused"),
      );
    socket.onclose = () => {
      for (const { reject } of this.#pending.values()) reject(new DaemonError(GONE));
      this.#pending.clear();
      if (this.state === "refused") return;
      this.#become("offline");
      setTimeout(() => this.open(), RETRY_MS);
    };
  }

  /**
   * @template {keyof Methods} M
   * @param {M} method
   * @param {Params<M>} params
   */
  async call(method, params) {
    if (this.state !== "ready") throw new DaemonError(GONE);
    return this.#send(method, params);
  }

  /**
   * An audio file, as WAV in map time.
   * @param {string} path
   */
  async audio(path) {
    return (await this.#media("audio", { file: path })).arrayBuffer();
  }

  /**
   * A chart's picture.
   * @param {string} path
   */
  async background(path) {
    return (await this.#media("background", { beatmap: path })).blob();
  }

  /**
   * The token goes in a header, never in an address.
   * @param {string} kind
   * @param {Record<string, string>} query
   */
  async #media(kind, query) {
    const headers = { Authorization: `Bearer ${this.#token}` };
    const address = `/media/${kind}?${new URLSearchParams(query)}`;
    const response = await fetch(address, { headers }).catch(() => {
      throw new DaemonError(GONE);
    });
    if (!response.ok) throw new DaemonError((await response.text()).trim());
    return response;
  }

  /**
   * @template {keyof Methods} M
   * @param {M} method
   * @param {Params<M>} params
   * @returns {Promise<Methods[M]["result"]>}
   */
  #send(method, params) {
    const id = this.#nextId++;
    this.#socket?.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  /** @param {string} text */
  #receive(text) {
    const { id, method, params, result, error } = JSON.parse(text);
    if (method) return this.#events.dispatchEvent(new CustomEvent(method, { detail: params }));
    const request = this.#pending.get(id);
    this.#pending.delete(id);
    if (!error) request?.resolve(/** @type {never} */ (result));
    else request?.reject(new DaemonError(error.message, error.code));
  }

  /** @param {Connection["state"]} state */
  #become(state) {
    if (state === this.state) return;
    this.state = state;
    this.#events.dispatchEvent(new CustomEvent("state"));
  }
}

export const daemon = new Connection();
