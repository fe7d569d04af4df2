"""The simple query protocol with nothing converted: the server's own text, tags and notices."""

import select
import time
from dataclasses import dataclass, field

from psycopg import OperationalError, pq
from psycopg.errors import Diagnostic
from psycopg.pq.abc import PGresult

from harness import TIMEOUT_S, Connection

QUERY_CANCELED = "57014"
_CANCEL_EVERY_S = 0.25


@dataclass
class Outcome:
    """The last result of a query string, with all its notices."""

    columns: list[str] | None = None
    rows: list[list[str | None]] = field(default_factory=list)
    tag: str = ""
    sqlstate: str | None = None
    error: str = ""  # Message, detail and hint.
    notices: list[str] = field(default_factory=list)


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="backslashreplace")


def _describe(report: Diagnostic) -> str:
    parts = (report.message_primary, report.message_detail, report.message_hint)
    return "\n".join(part for part in parts if part)


class Wire:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._pgconn = connection.pgconn
        self._outcome = Outcome()
        self._deadline = 0.0
        self._cancel = False
        self._cancel_at = 0.0
        connection.add_notice_handler(lambda note: self._outcome.notices.append(_describe(note)))

    def close(self) -> None:
        self._connection.close()

    def in_transaction(self) -> bool:
        return self._pgconn.transaction_status != pq.TransactionStatus.IDLE

    def execute(self, sql: str, *, copy_data: str = "", cancel: bool = False) -> Outcome:
        """With `cancel`, a statement that does not end by itself at once is cancelled."""
        self._outcome = Outcome()
        self._deadline = time.monotonic() + TIMEOUT_S
        self._cancel = cancel
        self._cancel_at = time.monotonic() + _CANCEL_EVERY_S
        try:
            self._pgconn.send_query(sql.encode())
            self._collect(copy_data)
        except (OperationalError, TimeoutError) as error:
            error.add_note(f"while running: {sql}")
            raise
        return self._outcome

    def _collect(self, copy_data: str) -> None:
        while (result := self._next_result()) is not None:
            if result.status == pq.ExecStatus.COPY_IN:
                self._copy_in(copy_data)
            elif result.status == pq.ExecStatus.COPY_OUT:
                self._copy_out()
            else:
                self._record(result)

    def _wait(self) -> None:
        now = time.monotonic()
        if now > self._deadline:
            raise TimeoutError(f"the statement did not end within {TIMEOUT_S:g} s")
        # A cancel that overtakes its statement is ignored, so it is repeated.
        if self._cancel and now > self._cancel_at:
            self._connection.cancel()
            self._cancel_at = now + _CANCEL_EVERY_S
        socket = [self._pgconn.socket]
        select.select(socket, socket if self._pgconn.flush() else [], [], _CANCEL_EVERY_S)
        self._pgconn.consume_input()

    def _next_result(self) -> PGresult | None:
        while self._pgconn.is_busy():
            self._wait()
        return self._pgconn.get_result()

    def _copy_in(self, data: str) -> None:
        while data and not self._pgconn.put_copy_data(data.encode()):
            self._wait()
        while not self._pgconn.put_copy_end():
            self._wait()

    def _copy_out(self) -> None:
        self._outcome.columns, self._outcome.rows = ["copy"], []
        while (chunk := self._pgconn.get_copy_data(1))[0] >= 0:
            if chunk[0] == 0:
                self._wait()
            else:
                self._outcome.rows.append([_text(bytes(chunk[1])).removesuffix("\n")])

    def _record(self, result: PGresult) -> None:
        outcome = self._outcome
        outcome.tag = _text(result.command_status)
        if result.status == pq.ExecStatus.FATAL_ERROR:
            report = Diagnostic(result)
            outcome.sqlstate = report.sqlstate or "none"
            outcome.error = _describe(report) or _text(result.error_message)
        elif result.status == pq.ExecStatus.TUPLES_OK:
            columns = range(result.nfields)
            outcome.columns = [_text(result.fname(column)) for column in columns]
            values = ([result.get_value(row, c) for c in columns] for row in range(result.ntuples))
            outcome.rows = [[None if v is None else _text(v) for v in row] for row in values]
