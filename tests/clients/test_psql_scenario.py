"""Debian's psql and the newest, on a terminal. tests/e2e/test_psql.py has what only psql does."""

import pytest

from psql_terminal import PsqlTerminal

from .programs import BUILT
from .scenario import RefusedError, Scenario


def quoted(value):
    return "'" + str(value).replace("'", "''") + "'"


class Psql15:
    """It has variables for parameters, and several statements in one message for a pipeline."""

    def __init__(self, terminal, folder):
        self.terminal = terminal
        self.folder = folder

    def bound(self, sql, *values):
        variables = " ".join(rf"\set p{i + 1} {quoted(value)}" for i, value in enumerate(values))
        for i in range(len(values)):
            sql = sql.replace(f"${i + 1}", f":'p{i + 1}'")
        return rf"{variables} \\ {sql}"

    def pipeline(self, sql, rows):
        return "\\;\n".join(self.bound(sql, *row) for row in rows) + ";"

    def query(self, sql, parameter):
        return [line.split("\t") for line in self.terminal.run(self.bound(sql, parameter) + r" \g")]

    def batch(self, sql, rows):
        script = self.folder / "batch.sql"
        script.write_text(self.pipeline(sql, rows), encoding="utf-8")
        for line in self.terminal.run(rf"\i {script}"):
            if "ERROR" in line:
                raise RefusedError(line)

    def copy(self, select, insert):
        assert self.terminal.run(rf"\copy ({select}) TO {self.folder}/rows.csv CSV") == []
        assert (
            self.terminal.run(rf"\copy {insert.split()[2]} FROM {self.folder}/rows.csv CSV") == []
        )

    def follow(self, sql, count, on_row):
        self.terminal.type(sql + ";")
        assert self.terminal.read_line().startswith("_op\t")
        for _ in range(count):
            on_row(self.terminal.read_line().split("\t"))
        self.terminal.interrupt()


class Psql18(Psql15):
    def bound(self, sql, *values):
        return rf"{sql} \bind {' '.join(map(quoted, values))}"

    def pipeline(self, sql, rows):
        sent = [self.bound(sql, *row) + r" \sendpipeline" for row in rows]
        return "\n".join([r"\startpipeline", *sent, r"\endpipeline"])


class TestPsql(Scenario):
    @pytest.fixture(params=["15", "18"])
    def client(self, request, server, tmp_path):
        kind, program = {
            "15": (Psql15, "psql"),
            "18": (Psql18, BUILT / "postgresql/bin/psql"),
        }[request.param]
        with PsqlTerminal(server, program=program) as terminal:
            yield kind(terminal, tmp_path)
