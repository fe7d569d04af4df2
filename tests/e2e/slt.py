"""Reads and runs the sqllogictest files that regress/README.md describes."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from difflib import unified_diff
from itertools import takewhile
from pathlib import Path

from harness import Server, wait_until
from wire import Outcome, Wire

MODES = {"default": [], "small": ["--batch-rows", "1", "--workers", "3"], "restart": []}
EVENTUALLY_S = 30.0

_WORKER_COUNTS = ["1", "3", "2"]
_SESSION_STATEMENT = re.compile(r"\s*(SET|RESET|USE|PREPARE|DEALLOCATE|DISCARD)\b", re.IGNORECASE)
_WITH_BODY = {"statement", "query", "write", "append"}
_QUERY_OPTIONS = {"nosort", "rowsort", "colnames", "eventually"}
_WILDCARDS = {
    "<any>": r"[^\t]*",
    "<int>": r"-?\d+",
    "<uuid>": r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "<timestamp>": r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::\d\d)?)?",
}
_WILDCARD = re.compile("|".join(_WILDCARDS))
_SPECIAL = re.compile(rf"({_WILDCARD.pattern}|\t| \| )")
_PATTERNS = _WILDCARDS | dict.fromkeys(["\t", " | "], r"(?:\t| \| )")


class MismatchError(AssertionError):
    """A record did not get its answer, or is malformed."""


@dataclass
class Record:
    line: int
    kind: str
    argument: str  # The rest of the first line.
    text: str  # The lines before "----".
    answer: list[str]  # The lines after it.
    connection: str


def parse(source: str, mode: str) -> Iterator[Record]:
    """The records that apply in this mode."""
    lines = enumerate(source.split("\n"), 1)
    connection, skip = "default", False
    for number, line in lines:
        if not line.strip() or line.startswith("#"):
            continue
        kind, _, argument = line.strip().partition(" ")
        if kind == "connection":
            connection = argument
        elif kind in ("skipif", "onlyif") and argument in MODES:
            skip |= (argument == mode) == (kind == "skipif")
        else:
            body = list(takewhile(bool, (text for _, text in lines))) if kind in _WITH_BODY else []
            cut = body.index("----") if "----" in body else len(body)
            if not skip:
                text = "\n".join(body[:cut])
                yield Record(number, kind, argument, text, body[cut + 1 :], connection)
            connection, skip = "default", False


def _pattern(expected: str) -> re.Pattern[str]:
    parts = _SPECIAL.split(expected)
    return re.compile("".join(_PATTERNS.get(part) or re.escape(part) for part in parts))


def _spell(value: str | None) -> str:
    if value is None:
        return "NULL"
    return value.replace("\n", r"\n").replace("\r", r"\r").replace("\t", r"\t") or "(empty)"


def _readable(line: str) -> str:
    return line.replace("\t", " | ")


def lines_match(expected: list[str], actual: list[str], *, ordered: bool) -> bool:
    """`actual` has tabs between its cells."""
    if len(expected) != len(actual):
        return False
    if ordered:
        return all(
            _pattern(want).fullmatch(got) for want, got in zip(expected, actual, strict=True)
        )
    # Literal lines take their rows first, so that no wildcard takes one from them.
    literal = Counter(_readable(line) for line in expected if not _WILDCARD.search(line))
    patterns = [_pattern(line) for line in expected if _WILDCARD.search(line)]
    for line in actual:
        if literal[_readable(line)] > 0:
            literal[_readable(line)] -= 1
        elif found := next((pattern for pattern in patterns if pattern.fullmatch(line)), None):
            patterns.remove(found)
        else:
            return False
    return True


def _expect(condition: object, complaint: str) -> None:
    if not condition:
        raise MismatchError(complaint)


def _expect_success(outcome: Outcome) -> None:
    _expect(outcome.sqlstate is None, f"failed with {outcome.sqlstate}: {outcome.error}")


def _expect_error(outcome: Outcome, argument: str) -> None:
    sqlstate, _, text = argument.partition(" ")
    _expect(len(sqlstate) == 5, "an expected error needs its SQLSTATE")
    _expect(outcome.sqlstate is not None, f"succeeded, but should fail with {argument}")
    _expect(
        outcome.sqlstate == sqlstate and _pattern(text).search(outcome.error),
        f"should fail with {argument}\nbut failed with {outcome.sqlstate} {outcome.error}",
    )


def _rows_complaint(outcome: Outcome, options: list[str], expected: list[str]) -> str:
    """What is wrong with a query's result; empty if nothing."""
    if outcome.sqlstate is not None:
        return f"failed with {outcome.sqlstate}: {outcome.error}"
    if outcome.columns is None:
        return f"is no query: its tag is {outcome.tag}"
    if options and options[0].isupper() and len(options[0]) != len(outcome.columns):
        return f"has {len(outcome.columns)} columns, not {len(options[0])}"
    header = ["\t".join(outcome.columns)] if "colnames" in options else []
    rows = ["\t".join(map(_spell, row)) for row in outcome.rows]
    ordered = "rowsort" not in options
    head, tail = expected[: len(header)], expected[len(header) :]
    if lines_match(head, header, ordered=True) and lines_match(tail, rows, ordered=ordered):
        return ""
    if not ordered:
        tail, rows = sorted(tail, key=_readable), sorted(rows, key=_readable)
    want, got = list(map(_readable, head + tail)), list(map(_readable, header + rows))
    return "\n".join(unified_diff(want, got, "expected", "actual", lineterm="", n=20))


class Runner:
    """Runs one file's records against a server that was started with the mode's flags."""

    def __init__(self, server: Server, mode: str) -> None:
        self._server = server
        self._mode = mode
        self._wires: dict[str, Wire] = {}
        self._settings: dict[str, list[str]] = {}
        self._restarts = 0
        self._has_read = False  # Since the last restart.
        self._last = Outcome()

    def run_file(self, path: Path) -> None:
        for record in parse(path.read_text(encoding="utf-8"), self._mode):
            try:
                self.run(record)
            except Exception as error:
                place = f"{path}:{record.line} (mode {self._mode})"
                raise MismatchError(f"{place}\n{record.text}\n\n{error}") from error

    def run(self, record: Record) -> None:
        match record.kind, record.argument.split():
            case "statement" | "query", ["error", *_]:
                _expect_error(self._execute(record), record.argument.removeprefix("error").strip())
            case "statement", ["ok"]:
                self._statement(record, None)
            case "statement", ["count", count]:
                self._statement(record, count)
            case "query", options:
                self._query(record, options)
            case "notice", [_, *_]:
                found = any(map(_pattern(record.argument).search, self._last.notices))
                _expect(found, f"no notice says {record.argument!r}: {self._last.notices}")
            case "tag", _:
                _expect(self._last.tag == record.argument, f"the tag is {self._last.tag!r}")
            case "write" | "append", [name, *rest] if rest in ([], ["nonewline"]):
                text = record.text + ("\n" if record.text and not rest else "")
                self._server.write_file(name, text, append=record.kind == "append")
            case "restart", [] | ["kill"]:
                self._restart(kill=bool(record.argument))
            case _:
                raise MismatchError(f"unknown directive: {record.kind} {record.argument}")

    def _execute(self, record: Record) -> Outcome:
        _expect(record.text, "the record has no SQL")
        if record.connection not in self._wires:
            wire = self._wires[record.connection] = Wire(self._server.connect())
            # One may fail, if what it names has been dropped since.
            for setting in self._settings.setdefault(record.connection, []):
                wire.execute(setting)
        data = "".join(f"{line}\n" for line in record.answer)
        self._last = self._wires[record.connection].execute(record.text, copy_data=data)
        return self._last

    def _commit_what_was_read(self) -> None:
        """Or a kill could replay it in one step with later rows, and those would not be late."""
        with closing(Wire(self._server.connect())) as wire:
            wire.execute("SET statement_timeout = '3s'")  # A query may be stuck on purpose.
            wire.execute("FLUSH")
        self._has_read = False

    def _statement(self, record: Record, count: str | None) -> None:
        kills = self._restarts % 2 == 1
        if self._mode == "restart" and kills and self._has_read and record.text != "FLUSH":
            self._commit_what_was_read()
        outcome = self._execute(record)
        _expect_success(outcome)
        _expect(count in (None, outcome.tag.split(" ")[-1]), f"the tag is {outcome.tag!r}")
        if _SESSION_STATEMENT.match(record.text):
            if not self._wires[record.connection].in_transaction():
                self._settings[record.connection].append(record.text)
        elif self._mode == "restart" and not any(map(Wire.in_transaction, self._wires.values())):
            self._restart(kill=kills)

    def _query(self, record: Record, options: list[str]) -> None:
        self._has_read = True
        unknown = set(options[1:] if options and options[0].isupper() else options) - _QUERY_OPTIONS
        _expect(not unknown, f"unknown query options: {unknown}")

        def complaint() -> str:
            return _rows_complaint(self._execute(record), options, record.answer)

        if "eventually" in options:
            with suppress(TimeoutError):
                wait_until(lambda: not complaint(), "the answer", EVENTUALLY_S)
                return
        found = complaint()
        _expect(not found, found)

    def _restart(self, *, kill: bool) -> None:
        workers = _WORKER_COUNTS[self._restarts % len(_WORKER_COUNTS)]
        self._restarts += 1
        self._has_read = False
        flags = ["--workers", workers] if self._mode == "restart" else []
        self._server.restart(*flags, kill=kill)
        while self._wires:
            self._wires.popitem()[1].close()
