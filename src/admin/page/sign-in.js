import { keepKey } from "./api.js";
import { el } from "./dom.js";
import { shellWord } from "./format.js";
import { button, code, snippet } from "./parts.js";
import { reload } from "./place.js";

/**
 * A key works only if it is made in the daemon's own ledger, which its config names.
 * @param {Access} access
 */
function commandForKey({ has_config_file: hasFile, config_file: file }) {
  const config = hasFile ? ` --config ${file ? shellWord(file) : "THE_DAEMONS_CONFIG"}` : "";
  return `sluice keys create admin --scopes admin${config}`;
}

/**
 * @param {Access} access
 * @param {string} [refusal] what was wrong with the last key
 * @returns {import("./place.js").View}
 */
export function signInView(access, refusal) {
  const hasSignOn = access.has_sign_on;
  const key = el("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
    placeholder: "sk-sluice-…",
    pattern: String.raw`\s*[!-~][ -~]*\s*`,
    title: "A key has only ASCII letters, digits and punctuation.",
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    keepKey(key.value.trim());
    reload();
  };
  const signOn = button("Sign in with your company account", () => location.assign("auth/login"), "primary");
  const form = el(
    "form",
    { className: "card notice", onsubmit },
    el("h1", {}, "Sign in"),
    hasSignOn && signOn,
    el(
      "p",
      "muted",
      hasSignOn
        ? "Or use a key with the scope "
        : "This gateway has keys, so its dashboard needs one with the scope ",
      code("admin"),
      ".",
    ),
    el("label", "field", "Admin key", key),
    refusal && el("p", { className: "problem", role: "alert" }, refusal),
    hasSignOn ? el("button", {}, "Use the key") : el("button", "primary", "Sign in"),
    el(
      "p",
      "muted",
      "The key is kept until this tab closes. To make one, run this where Sluice runs, as its user:",
    ),
    snippet(commandForKey(access)),
  );
  const onShown = () => {
    (hasSignOn ? signOn : key).focus();
    return () => form.reset();
  };
  return { content: [form], onShown };
}
