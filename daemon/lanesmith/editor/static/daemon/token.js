// The daemon's token. It is never stored beyond a tab's life, so a new tab asks the open ones.

const TOKEN_KEY = "lanesmith.token";
// Only pages of the daemon's own origin can hear this.
const tabs = new BroadcastChannel(TOKEN_KEY);

/** At first it may be a one-use ticket, which `hello` exchanges. */
export const readToken = () => sessionStorage.getItem(TOKEN_KEY);

/** @param {string} token */
export const storeToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);

/**
 * Answers other tabs with the token, whenever it is known to be good.
 * @param {() => boolean} isGood
 */
export function shareToken(isGood) {
  tabs.addEventListener("message", ({ data }) => {
    if (data.wanted && isGood()) tabs.postMessage({ token: readToken() });
  });
}

/**
 * Resolves once another tab has given the token, which may be never.
 * @returns {Promise<void>}
 */
export function borrowToken() {
  return new Promise((resolve) => {
    tabs.addEventListener("message", ({ data }) => {
      if (!data.token) return;
      storeToken(data.token);
      resolve();
    });
    tabs.postMessage({ wanted: true });
  });
}
