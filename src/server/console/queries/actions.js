// Starting, stopping, restarting and terminating a query.

import { controlQuery } from "../core/api.js";
import { h } from "../core/dom.js";
import { button, iconButton } from "../widgets/controls.js";
import { attempt, confirmed, toast } from "../widgets/feedback.js";

const ACTIVE = ["NEW", "RUNNING", "RESTARTING", "ERRORED"];

/** The states that each applies in are those of docs/queries.md. */
const ACTIONS = [
  { verb: "Start", done: "Started", icon: "play-fill", states: ["STOPPED"] },
  { verb: "Stop", done: "Stopped", icon: "pause-fill", states: ACTIVE },
  { verb: "Restart", done: "Restarted", icon: "arrow-clockwise", states: [...ACTIVE, "STOPPED"] },
  {
    verb: "Terminate",
    done: "Terminated",
    icon: "x-octagon",
    states: [...ACTIVE, "STOPPED", "COMPLETED"],
    warning: "It ends for good, and its state is freed. What it has written stays.",
  },
];

/**
 * @param {{id: string, name: string, state: string}} query
 * @param {"labelled" | "icons"} look
 * @param {() => void} refresh
 */
export function actionButtons({ id, name, state }, look, refresh) {
  /** @param {(typeof ACTIONS)[number]} action */
  async function perform({ verb, done, warning }) {
    if (warning && !(await confirmed(`${verb} ${name}?`, warning, verb, "danger"))) return;
    await controlQuery(id, verb.toLowerCase());
    toast(`${done} ${name}`);
    refresh();
  }

  const buttons = ACTIONS.filter(({ states }) => states.includes(state)).map((action) => {
    const onclick = () => attempt(() => perform(action));
    return look === "icons"
      ? iconButton(action.icon, `${action.verb} ${name}`, onclick)
      : button(action.icon, action.verb, onclick);
  });
  // With the id, the buttons of two queries of one name are never alike to patch().
  return h("div", { class: `query-actions ${look}`, "data-query": id }, ...buttons);
}
