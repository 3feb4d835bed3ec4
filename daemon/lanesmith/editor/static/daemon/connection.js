// JSON-RPC over the daemon's websocket. It reconnects for as long as the page is open.

const TOKEN_KEY = "lanesmith.token";
const RETRY_MS = 1000;
const UNAUTHORIZED = -32001;
const CANCELLED = -32003;

/** The daemon refused, or can't be reached. The message is fit to show. */
export class DaemonError extends Error {
  constructor(message, code = null) {
    super(message);
    this.code = code;
  }

  get cancelled() {
    return this.code === CANCELLED;
  }
}

const GONE = "Lanesmith isn't running. Start it again, and this page will reconnect.";

export class Connection extends EventTarget {
  state = "connecting"; // or "ready", "offline", or "refused" for a wrong token
  #socket;
  #pending = new Map();
  #nextId = 1;

  /** Kept for this tab alone. At first it may be a one-use ticket, which `hello` exchanges. */
  get token() {
    return sessionStorage.getItem(TOKEN_KEY);
  }

  set token(token) {
    sessionStorage.setItem(TOKEN_KEY, token);
  }

  /** Fires "state" when the state changes, and each notification under its method's name. */
  open() {
    const socket = (this.#socket = new WebSocket(`ws://${location.host}/ws`));
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    socket.onopen = () =>
      this.#send("hello", { token: this.token }).then(
        ({ token }) => {
          if (token) this.token = token;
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

  async call(method, params = {}) {
    if (this.state !== "ready") throw new DaemonError(GONE);
    return this.#send(method, params);
  }

  /** A long request. `report` gets {label, share, cancel} as it goes, and null at its end. */
  async run(method, params, report) {
    const id = this.#nextId;
    const cancel = () => this.call("cancel", { id });
    const onProgress = ({ detail }) =>
      detail.id === id && report({ label: detail.message, share: detail.fraction, cancel });
    this.addEventListener("progress", onProgress);
    report({ label: "Starting", share: 0, cancel });
    try {
      return await this.call(method, params);
    } finally {
      this.removeEventListener("progress", onProgress);
      report(null);
    }
  }

  /** Gets a chart's "audio" or "background". The token goes in a header, never in an address. */
  async media(kind, beatmap) {
    const query = new URLSearchParams({ beatmap });
    const headers = { Authorization: `Bearer ${this.token}` };
    const response = await fetch(`/media/${kind}?${query}`, { headers }).catch(() => {
      throw new DaemonError(GONE);
    });
    if (!response.ok) throw new DaemonError((await response.text()).trim());
    return response;
  }

  #send(method, params) {
    const id = this.#nextId++;
    this.#socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    return new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
  }

  #receive({ id, method, params, result, error }) {
    if (method) return this.dispatchEvent(new CustomEvent(method, { detail: params }));
    const request = this.#pending.get(id);
    this.#pending.delete(id);
    if (!error) request?.resolve(result);
    else request?.reject(new DaemonError(error.message, error.code));
  }

  #become(state) {
    if (state === this.state) return;
    this.state = state;
    this.dispatchEvent(new Event("state"));
  }
}

export const daemon = new Connection();
