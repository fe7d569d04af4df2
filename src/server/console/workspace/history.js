// What has been run in this tab. It is gone when the tab closes or the user signs out.

import { h } from "../core/dom.js";
import { time } from "../core/format.js";
import { searchBox } from "../widgets/controls.js";
import { sqlBlock } from "../widgets/editor.js";
import { emptyState, openDialog } from "../widgets/feedback.js";

const HISTORY_KEY = "millrace.history";
const DRAFT_KEY = "millrace.draft";
const USER_KEY = "millrace.user";
const MAX_ENTRIES = 100;
const MAX_CHARACTERS = 20_000;
const SHOWN_CHARACTERS = 400;
/** Browsers write their storage to disk, so text that may hold a secret is never put there. */
const SECRET = /password|secret|token|credential|key_file|:\/\/\S*@/i;

/** @param {string} sql */
const mayKeep = (sql) => sql.length <= MAX_CHARACTERS && !SECRET.test(sql);

/** @returns {{sql: string, at: string}[]} Newest first. */
const entries = () => JSON.parse(sessionStorage.getItem(HISTORY_KEY) ?? "[]");

/**
 * A sign-in can end without signing out, and the next may be another user's.
 * @param {string} user
 */
export function keepHistoryOf(user) {
  if (sessionStorage.getItem(USER_KEY) !== user) sessionStorage.clear();
  sessionStorage.setItem(USER_KEY, user);
}

/** @param {string} sql */
export function remember(sql) {
  if (!mayKeep(sql)) return;
  const at = new Date().toISOString();
  const all = [{ sql, at }, ...entries().filter((entry) => entry.sql !== sql)];
  sessionStorage.setItem(HISTORY_KEY, JSON.stringify(all.slice(0, MAX_ENTRIES)));
}

/** @param {string} sql */
export function saveDraft(sql) {
  sessionStorage.setItem(DRAFT_KEY, mayKeep(sql) ? sql : "");
}

export const savedDraft = () => sessionStorage.getItem(DRAFT_KEY) ?? "";

/** @param {(sql: string) => void} choose */
export function openHistory(choose) {
  const list = h("div", { class: "history" });
  const search = searchBox("Search the history", show);
  const dialog = openDialog("History", search.element, list);

  /** @param {{sql: string, at: string}} entry */
  function item({ sql, at }) {
    function onclick() {
      dialog.close();
      choose(sql);
    }
    const shown = sqlBlock(sql.slice(0, SHOWN_CHARACTERS));
    return h("button", { onclick }, shown, h("small", { class: "muted" }, time(at)));
  }

  function show() {
    const items = entries()
      .filter((entry) => search.matches(entry.sql))
      .map(item);
    const none = emptyState("clock-history", "Nothing here", "What you run in this tab is listed.");
    list.replaceChildren(...(items.length > 0 ? items : [none]));
  }

  show();
  search.element.querySelector("input")?.focus();
}
