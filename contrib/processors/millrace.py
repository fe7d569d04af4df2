"""Writes a Millrace processor in Python. Copy this file into the folder of your program.

from millrace import Message, Processor

processor = Processor()

@processor.on_message
def shout(message: Message) -> None:
    processor.send({"text": message["text"].upper()})

processor.run()
"""

import json
import os
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

Message = dict[str, Any]
Handler = Callable[[Message], None]

_READ_SIZE = 1 << 16
_LONGEST_HOLD_S = 0.05  # Of an answer, so that the server sees a slow program get on.
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Processor:
    """What a STATEFUL processor keeps in `state`, any JSON value, outlives every restart."""

    def __init__(self, state: Any = None) -> None:
        self.state = state
        self._handler: Handler | None = None
        self._rows: list[Message] = []
        # Answers get standard output to themselves; print() goes to the query's events.
        self._answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def on_message(self, handler: Handler) -> Handler:
        """Names the function that gets each record, whose "_origin" says where it came from."""
        self._handler = handler
        return handler

    def send(self, row: Mapping[str, Any], flow: str | None = None) -> None:
        """Adds a row to the answer to the present record. In a pipeline, it goes on in `flow`."""
        self._rows.append({**row} if flow is None else {**row, "_flow": flow})

    def run(self) -> None:
        """Serves until the input ends. An exception ends the process, and the server retries."""
        unfinished: list[bytes] = []
        while chunk := os.read(sys.stdin.fileno(), _READ_SIZE):
            *lines, rest = chunk.split(b"\n")
            flushed_at = time.monotonic()
            try:
                for line in lines:
                    message = json.loads(b"".join([*unfinished, line]).decode())
                    unfinished.clear()
                    self._answers.write(_encode(self._answer(message)) + "\n")
                    if (now := time.monotonic()) > flushed_at + _LONGEST_HOLD_S:
                        self._answers.flush()
                        flushed_at = now
            finally:
                self._answers.flush()
            unfinished.append(rest)

    def _answer(self, message: Message) -> Any:
        control = message.get("_control")
        if control == "save":
            return self.state
        if control == "restore":
            self.state = message["state"]
            return None
        if self._handler is None:
            raise RuntimeError("no function has been given to on_message")
        self._rows = []
        self._handler(message)
        return self._rows[0] if len(self._rows) == 1 else self._rows
