// The frame around the pages, and which page an address shows.

import { signedInUser, signOut } from "./core/api.js";
import { h } from "./core/dom.js";
import { lineagePage } from "./lineage/page.js";
import { wizardPage } from "./pipelines/page.js";
import { toggleTheme } from "./public/theme.js";
import { queriesPage } from "./queries/list-page.js";
import { queryPage } from "./queries/query-page.js";
import { icon, iconButton } from "./widgets/controls.js";
import { attempt, emptyState, problemBox } from "./widgets/feedback.js";
import { keepHistoryOf } from "./workspace/history.js";
import { workspacePage } from "./workspace/page.js";

/**
 * Makes a page. The signal fires when the user leaves it.
 * @typedef {(signal: AbortSignal, argument: string) => HTMLElement} Page
 */

/** @type {{path: string, title: string, icon: string, page: Page, detail?: Page}[]} */
const SECTIONS = [
  { path: "workspace", title: "Workspace", icon: "terminal", page: workspacePage },
  { path: "queries", title: "Queries", icon: "activity", page: queriesPage, detail: queryPage },
  { path: "lineage", title: "Lineage", icon: "diagram-3", page: lineagePage },
  { path: "new-pipeline", title: "New pipeline", icon: "plus-circle", page: wizardPage },
];

const links = SECTIONS.map((section) =>
  h("a", { href: `#/${section.path}` }, icon(section.icon), section.title),
);
const main = h("main", { tabindex: -1 });
let visit = new AbortController();

function showPage() {
  visit.abort();
  visit = new AbortController();
  const [, path, argument = ""] = location.hash.split("/");
  const section = path ? SECTIONS.find((each) => each.path === path) : SECTIONS[0];
  const page = argument ? section?.detail : section?.page;
  links.forEach((link, i) => (link.ariaCurrent = SECTIONS[i] === section ? "page" : null));
  document.title = `${section?.title ?? "Not found"} · Millrace`;
  main.replaceChildren(
    page?.(visit.signal, argument) ??
      emptyState("search", "There is no such page", "Choose one from the menu."),
  );
  main.scrollTop = 0;
}

/** @param {string} user */
function header(user) {
  return h(
    "header",
    { class: "top" },
    h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the page"),
    h(
      "a",
      { class: "brand", href: "#/" },
      h("img", { src: "/public/logo.svg", alt: "" }),
      "Millrace",
    ),
    h("nav", { "aria-label": "Pages" }, ...links),
    h("span", { class: "user" }, icon("person-circle"), h("span", { class: "clip" }, user)),
    iconButton("circle-half", "Switch between light and dark", toggleTheme),
    iconButton("box-arrow-right", "Sign out", () => attempt(signOut)),
  );
}

try {
  const user = await signedInUser();
  keepHistoryOf(user);
  document.body.append(header(user), main);
  addEventListener("hashchange", showPage);
  showPage();
} catch (error) {
  document.body.append(problemBox(error));
}
