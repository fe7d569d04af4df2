// The tree of stores, their topics, the relations on those, and their columns.

import { relationIcon, relationKind } from "../core/catalog.js";
import { h } from "../core/dom.js";
import { identifier, shownName, sqlName } from "../core/sql.js";
import { icon, iconButton, searchBox } from "../widgets/controls.js";

/** @typedef {import("../core/catalog.js").Catalog} Catalog */
/** @typedef {import("../core/catalog.js").Relation} Relation */
/**
 * @typedef {object} Item
 * @property {string} icon
 * @property {string} name
 * @property {string} note
 * @property {Item[]} children
 * @property {boolean} [startsOpen]
 * @property {string} [text] What choosing it puts in the editor.
 * @property {string} [preview] A statement that shows its rows.
 */

/**
 * @param {Catalog} catalog
 * @returns {Item[]}
 */
function itemsOf({ stores, topics, relations, columns }) {
  /** @type {(relation: Relation) => Item} */
  const relationItem = (relation) => ({
    icon: relationIcon(relation),
    name: shownName(relation),
    note: relationKind(relation).replace("materialized", "mat."),
    preview: previewOf(relation),
    children: (columns.get(relation.id) ?? []).map(({ name, type }) => ({
      icon: "",
      name,
      note: type,
      text: identifier(name),
      children: [],
    })),
  });

  /** @type {(store: string, name: string, own: Relation[]) => Item} */
  function topicItem(store, name, own) {
    // Most topics were made for one relation, and named after it: one line says both.
    const isOne = own.length === 1 && (own[0].name === name || own[0].relation_type === "table");
    if (isOne) return relationItem(own[0]);
    const preview = `PRINT ENTITY ${identifier(name)} IN STORE ${identifier(store)} WITH ('from_beginning');`;
    return {
      icon: "list-ul",
      name,
      note: "topic",
      startsOpen: true,
      preview,
      children: own.map(relationItem),
    };
  }

  // A user may see a relation, but not its topic or its store.
  const inStore = Map.groupBy(relations, (relation) => relation.store_name);
  return [...new Set([...stores.map((store) => store.name), ...inStore.keys()])]
    .sort((a, b) => Number(a === null) - Number(b === null))
    .map((store) => {
      const own = inStore.get(store) ?? [];
      if (store === null) {
        return {
          icon: "collection",
          name: "Views",
          note: "",
          startsOpen: true,
          children: own.map(relationItem),
        };
      }
      const onTopic = Map.groupBy(own, (relation) => relation.topic ?? "");
      const listed = topics.filter((topic) => topic.store_name === store).map(({ name }) => name);
      const children = [...new Set([...listed, ...onTopic.keys()])]
        .map((name) => topicItem(store, name, onTopic.get(name) ?? []))
        .sort((a, b) => a.name.localeCompare(b.name));
      const note = stores.find(({ name }) => name === store)?.type ?? "";
      return { icon: "database", name: store, note, startsOpen: true, children };
    });
}

/** @param {Relation} relation */
export function previewOf(relation) {
  const isViewed = relation.relation_type === "materialized_view";
  return `SELECT * FROM ${sqlName(relation)}${isViewed ? " EMIT CHANGES" : ""};`;
}

export class Tree {
  #list = h("div", { class: "tree", role: "tree", "aria-label": "Stores and relations" });
  #search = searchBox("Filter", () => this.#draw());
  /** @type {Item[]} */
  #items = [];
  #signature = "";
  /** @type {{item: Item, path: string, depth: number, isOpen: boolean}[]} */
  #lines = [];
  /** @type {Set<string>} Paths of the items that are not as they started. */
  #toggled = new Set();
  #cursor = 0;

  /** @param {{insert: (text: string) => void, run: (sql: string) => void}} editor */
  constructor(editor) {
    this.editor = editor;
    this.parts = [h("div", { class: "toolbar" }, this.#search.element), this.#list];
    this.#list.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** @param {Catalog} catalog */
  show(catalog) {
    this.#items = itemsOf(catalog);
    const signature = JSON.stringify(this.#items);
    if (signature !== this.#signature) this.#draw();
    this.#signature = signature;
  }

  /**
   * @param {Item[]} items
   * @param {string} parent
   * @param {number} depth
   * @param {boolean} isFiltered False below an item that matches.
   */
  #addLines(items, parent, depth, isFiltered) {
    /** @type {(item: Item) => boolean} */
    const matches = (item) => this.#search.matches(item.name) || item.children.some(matches);
    for (const item of isFiltered ? items.filter(matches) : items) {
      const path = `${parent}\n${item.name}`;
      const leadsToMatch = isFiltered && !this.#search.matches(item.name);
      const isOpen = leadsToMatch || Boolean(item.startsOpen) !== this.#toggled.has(path);
      this.#lines.push({ item, path, depth, isOpen });
      if (isOpen) this.#addLines(item.children, path, depth + 1, leadsToMatch);
    }
  }

  #draw() {
    const hadFocus = this.#list.contains(document.activeElement);
    this.#lines = [];
    this.#addLines(this.#items, "", 0, true);
    this.#list.replaceChildren(...this.#lines.map((_, index) => this.#element(index)));
    if (this.#lines.length === 0) this.#list.append(h("p", { class: "muted" }, "Nothing matches."));
    this.#moveTo(this.#cursor, hadFocus);
  }

  /** @param {number} index */
  #element(index) {
    const { item, depth, isOpen } = this.#lines[index];
    const hasChildren = item.children.length > 0;
    const { preview } = item;
    const show =
      preview &&
      iconButton("play-fill", `Show the rows of ${item.name}`, () => this.editor.run(preview));
    if (show) {
      show.tabIndex = -1;
      show.addEventListener("click", (event) => event.stopPropagation());
    }
    const attributes = {
      role: "treeitem",
      tabindex: -1,
      title: `${item.name} ${item.note}`,
      "aria-level": depth + 1,
      "aria-expanded": hasChildren && String(isOpen),
      onclick: () => this.#choose(index),
    };
    const element = h(
      "div",
      attributes,
      h("span", { class: "twist" }, hasChildren && icon("chevron-right")),
      item.icon ? icon(item.icon) : h("span", { class: "twist" }),
      h("span", { class: "clip name" }, item.name),
      h("small", { class: "clip" }, item.note),
      show || null,
    );
    element.style.setProperty("--depth", String(depth));
    return element;
  }

  /** @param {number} index */
  #choose(index) {
    const { item, path } = this.#lines[index];
    this.#moveTo(index, true);
    if (item.text) {
      this.editor.insert(item.text);
      return;
    }
    if (!this.#toggled.delete(path)) this.#toggled.add(path);
    this.#draw();
  }

  /**
   * @param {number} index
   * @param {boolean} takesFocus
   */
  #moveTo(index, takesFocus) {
    const elements = /** @type {HTMLCollectionOf<HTMLElement>} */ (this.#list.children);
    elements[this.#cursor]?.setAttribute("tabindex", "-1");
    this.#cursor = Math.max(0, Math.min(this.#lines.length - 1, index));
    elements[this.#cursor].tabIndex = 0;
    if (takesFocus) elements[this.#cursor].focus();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const at = this.#cursor;
    if (!this.#lines[at]) return;
    const { item, depth, isOpen } = this.#lines[at];
    const hasChildren = item.children.length > 0;
    const parent = this.#lines.findLastIndex((line, i) => i < at && line.depth < depth);
    /** @param {number} index */
    const go = (index) => this.#moveTo(index, true);
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowDown: () => go(at + 1),
      ArrowUp: () => go(at - 1),
      Home: () => go(0),
      End: () => go(Infinity),
      ArrowRight: () => (hasChildren && !isOpen ? this.#choose(at) : go(at + 1)),
      ArrowLeft: () => (hasChildren && isOpen ? this.#choose(at) : go(parent < 0 ? at : parent)),
      Enter: () => (item.preview ? this.editor.run(item.preview) : this.#choose(at)),
    };
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  }
}
