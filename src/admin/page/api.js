// Calls to the gateway. The admin key is kept only as long as the tab.

const keyItem = "sluice.key";

export class KeyNeeded extends Error {}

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
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("Sluice does not answer. Check that it is running.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  const message = body?.error?.message ?? `The server answered with status ${response.status}.`;
  if (response.status === 401)
    throw new KeyNeeded("Sluice does not know this key. It may have been revoked.");
  throw response.status === 403 && hasKey() ? new KeyNeeded(message) : new Error(message);
}

/** Asked first, so that the usual way to the key prompt is not a failed request. */
export async function requiresKey() {
  const response = await call("dashboard/access.json");
  return Boolean((await response.json()).requires_key);
}

/**
 * @template {keyof Readings} Name
 * @param {Name} name
 * @param {Record<string, string>} [query]
 * @returns {Promise<Readings[Name]>}
 */
export async function read(name, query = {}) {
  return (await call(`admin/${name}?${new URLSearchParams(query)}`)).json();
}

/** @param {Record<string, string>} query */
export async function reportAsCsv(query) {
  return (await call(`admin/report?${new URLSearchParams({ ...query, format: "csv" })}`)).blob();
}

/**
 * @param {KeyTerms} terms
 * @returns {Promise<{name: string, key: string}>}
 */
export async function createKey(terms) {
  return (await call("admin/keys", { method: "POST", body: JSON.stringify(terms) })).json();
}

/** @param {string} name */
export async function revokeKey(name) {
  await call("admin/keys/revoke", { method: "POST", body: JSON.stringify({ name }) });
}
