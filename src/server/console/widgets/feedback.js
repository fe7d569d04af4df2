// Telling the user what happened: errors, empty states, dialogs and passing notes.

import { ServerError } from "../core/api.js";
import { h } from "../core/dom.js";
import { icon, iconButton } from "./controls.js";

/** @typedef {import("../core/dom.js").Child} Child */

const TOAST_MS = 4000;

/** @param {unknown} error */
export function problemBox(error) {
  const report = error instanceof ServerError ? error : undefined;
  return h(
    "div",
    { class: "problem", role: "alert" },
    h("b", {}, error instanceof Error ? error.message : String(error)),
    report?.detail && h("span", {}, report.detail),
    report?.hint && h("span", {}, `Hint: ${report.hint}`),
    report?.code && h("small", { class: "muted" }, `SQLSTATE ${report.code}`),
  );
}

/**
 * @param {string} iconName
 * @param {string} title
 * @param {string} advice
 * @param {Child[]} actions
 */
export function emptyState(iconName, title, advice, ...actions) {
  return h(
    "div",
    { class: "empty" },
    h("span", { class: "emblem" }, icon(iconName)),
    h("h3", {}, title),
    h("p", { class: "muted" }, advice),
    h("div", { class: "row" }, ...actions),
  );
}

/**
 * Opens a modal dialog, which Escape, a click outside it or leaving the page closes.
 * @param {string} title
 * @param {Child[]} content
 */
export function openDialog(title, ...content) {
  /** @type {() => void} */
  const close = () => dialog.close();
  const head = h("header", {}, h("h2", {}, title), iconButton("x-lg", "Close", close));
  const dialog = h("dialog", { "aria-label": title }, h("div", {}, head, ...content));
  dialog.addEventListener("mousedown", (event) => event.target === dialog && close());
  addEventListener("hashchange", close);
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", close);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {string} question
 * @param {Child} consequence
 * @param {string} verb
 * @param {"danger" | "primary"} look
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, verb, look) {
  const answers = h(
    "form",
    { method: "dialog", class: "row end" },
    h("button", { autofocus: true }, "Cancel"),
    h("button", { class: look, value: "yes" }, verb),
  );
  const dialog = openDialog(question, h("div", { class: "stack" }, consequence), answers);
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")),
  );
}

/** @param {string} text */
export function toast(text) {
  document.querySelector(".toast")?.remove();
  const note = h("div", { class: "toast", role: "status" }, text);
  document.body.append(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/**
 * Does what the user asked for, or shows why it failed.
 * @param {() => Promise<unknown>} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    openDialog("That did not work", problemBox(error));
  }
}
