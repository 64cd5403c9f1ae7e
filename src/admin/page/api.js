// Calls to the gateway. The admin key is kept only as long as the tab.

const keyItem = "sluice.key";
const readTimeoutMs = 60_000;
const signOutTimeoutMs = 4000;

export class KeyNeeded extends Error {}
/** Sluice answered, and found fault with what was asked. */
export class Refused extends Error {}

/** @type {Access} as Sluice last gave it */
let access = {
  requires_key: true,
  has_sign_on: false,
  role: null,
  has_config_file: false,
  config_file: null,
};
export const knownAccess = () => access;

/** A person who is no administrator reads the same views from /me, which gives only what is their own. */
const routes = () => (access.role === "person" && !hasKey() ? "me" : "admin");

export const hasKey = () => sessionStorage.getItem(keyItem) !== null;
export const keepKey = (/** @type {string} */ key) => sessionStorage.setItem(keyItem, key);
export const forgetKey = () => sessionStorage.removeItem(keyItem);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function call(path, options = {}) {
  const headers = new Headers(options.body ? { "Content-Type": "application/json" } : {});
  if (hasKey()) headers.set("Authorization", `Bearer ${sessionStorage.getItem(keyItem)}`);
  // A change is not given up on, since its answer may hold a secret that cannot be asked for again.
  const signal = options.method ? null : AbortSignal.timeout(readTimeoutMs);
  const response = await fetch(path, { signal, ...options, headers }).catch(() => {
    throw new Error("Sluice does not answer. Check that it is running.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  const message = body?.error?.message ?? `The server answered with status ${response.status}.`;
  if (response.status === 401)
    throw new KeyNeeded(
      hasKey() ? "Sluice does not know this key. It may have been revoked." : "You are signed out.",
    );
  if (response.status === 400) throw new Refused(message);
  throw response.status === 403 && hasKey() ? new KeyNeeded(message) : new Error(message);
}

/**
 * Asked first, so that the usual way to the sign-in is not a failed request.
 * @returns {Promise<Access>}
 */
export async function readAccess() {
  access = await (await call("dashboard/access.json")).json();
  return access;
}

export const signOut = () =>
  call("auth/logout", { method: "POST", signal: AbortSignal.timeout(signOutTimeoutMs) });

/**
 * @template {keyof Readings} Name
 * @param {Name} name
 * @param {Record<string, string>} [query]
 * @returns {Promise<Readings[Name]>}
 */
export async function read(name, query = {}) {
  return (await call(`${routes()}/${name}?${new URLSearchParams(query)}`)).json();
}

/**
 * @param {string} id
 * @param {Record<string, string>} query
 * @returns {Promise<Story>}
 */
export async function readStory(id, query) {
  return (
    await call(`${routes()}/conversations/${encodeURIComponent(id)}?${new URLSearchParams(query)}`)
  ).json();
}

/** @param {Record<string, string>} query */
export async function reportAsCsv(query) {
  return (await call(`${routes()}/report?${new URLSearchParams({ ...query, format: "csv" })}`)).blob();
}

/**
 * @param {string} path
 * @param {object} body
 */
const post = async (path, body) => (await call(path, { method: "POST", body: JSON.stringify(body) })).json();

/** @type {(terms: Record<string, string | string[]>) => Promise<NewKey>} */
export const createKey = (terms) => post("admin/keys", terms);
/** @type {(name: string, expires: string) => Promise<NewKey>} */
export const createOwnKey = (name, expires) => post("me/keys", { name, expires });
/** @type {(name: string, grace: string) => Promise<NewKey>} */
export const rotateKey = (name, grace) => post("admin/keys/rotate", { name, grace });
export const revokeKey = (/** @type {string} */ name) => post(`${routes()}/keys/revoke`, { name });
export const revokeUser = (/** @type {string} */ user) => post("admin/keys/revoke", { user });
export const allowUser = (/** @type {string} */ user) => post("admin/keys/allow", { user });
