// Keeping a page up to date.

import { h, patch } from "../core/dom.js";
import { problemBox } from "./feedback.js";

/**
 * Calls `load` now and after each pause, while the tab is visible and until the signal fires.
 * `status` shows the latest failure; `refresh` loads again at once. Loads never overlap.
 * @param {AbortSignal} signal
 * @param {number} pauseMs
 * @param {() => Promise<void>} load
 */
export function poll(signal, pauseMs, load) {
  const status = h("div", { class: "slot" });
  let isStale = false;
  let wake = () => {};

  function refresh() {
    isStale = true;
    wake();
  }

  async function loop() {
    while (!signal.aborted) {
      isStale = false;
      if (!document.hidden) {
        await load().then(
          () => patch(status),
          (error) => patch(status, problemBox(error)),
        );
      }
      if (isStale) continue;
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
        setTimeout(resolve, pauseMs);
      });
    }
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  queueMicrotask(loop);
  return { status, refresh };
}
