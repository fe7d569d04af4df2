// Reads a streamed body of JSON Lines without holding up the page.

/** How long the reader and its consumer may keep the thread before input and painting get a turn. */
const TURN_MS = 12;
/** A backlog can come as one piece of megabytes, which is too much for one turn. */
const SLICE_BYTES = 65536;

/** Unlike a timer, a message is not delayed in a hidden tab. */
function nextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/**
 * Yields the values of whole lines, many at a time. A broken connection is just the end.
 * @param {Response} response
 * @returns {AsyncGenerator<any[]>}
 */
export async function* jsonLines(response) {
  const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).getReader();
  const decoder = new TextDecoder();
  let unfinished = "";
  let turnStart = performance.now();
  for (;;) {
    const { value: bytes } = await reader.read().catch(() => ({ value: undefined }));
    if (!bytes) return;
    for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
      const text = decoder.decode(bytes.subarray(at, at + SLICE_BYTES), { stream: true });
      const end = text.lastIndexOf("\n");
      if (end >= 0) {
        // One parse for all the lines is much cheaper than one for each.
        yield JSON.parse(`[${unfinished}${text.slice(0, end).replaceAll("\n", ",")}]`);
        unfinished = "";
      }
      unfinished += text.slice(end + 1);
      if (performance.now() - turnStart > TURN_MS) {
        await nextTask();
        turnStart = performance.now();
      }
    }
  }
}
