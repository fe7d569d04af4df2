"""psqlODBC, through unixODBC."""

from contextlib import closing

import pyodbc
import pytest

from .dbapi import DbApiClient, as_text
from .scenario import RefusedError, Scenario


def connect(server, options="", **keywords):
    settings = "Server={host};Port={port};Database={dbname};Uid={user};Pwd={password};"
    source = "Driver=PostgreSQL Unicode;" + settings.format(**server.parameters()) + options
    return closing(pyodbc.connect(source, **keywords))


class Odbc(DbApiClient):
    placeholder = "?"

    def batch(self, sql, rows):
        cursor = self.cursor()
        cursor.fast_executemany = True  # Binds arrays of parameters.
        try:
            cursor.executemany(self.spell(sql), rows)
            self.connection.commit()
        except pyodbc.Error as error:
            self.connection.rollback()
            raise RefusedError(error.args[0]) from error

    def follow(self, sql, count, on_row):
        with closing(self.cursor().execute(sql)) as cursor:
            for _ in range(count):
                on_row(as_text(cursor.fetchone()))
        self.connection.commit()


class TestOdbc(Scenario):
    @pytest.fixture
    def client(self, server):
        with connect(server, "UseDeclareFetch=1;Fetch=1") as connection:
            yield Odbc(connection)


@pytest.mark.parametrize("options", ["", "UseDeclareFetch=1;Fetch=100"])
@pytest.mark.parametrize("autocommit", [False, True])
def test_a_long_result_comes_whole(server, options, autocommit):
    with connect(server, options, autocommit=autocommit) as connection:
        rows = connection.execute("SELECT n FROM generate_series(1, ?) AS s (n)", 1050)
        assert [row.n for row in rows] == list(range(1, 1051))


def test_results_tell_which_columns_can_be_null(sample):
    with connect(sample) as connection:
        described = connection.execute("SELECT total, note FROM orders").description
        assert [(column[0], column[6]) for column in described] == [
            ("total", False),
            ("note", True),
        ]


def test_catalog_calls(sample):
    with connect(sample, autocommit=True) as connection:
        cursor = connection.cursor()
        tables = {row.table_name: row.table_type for row in cursor.tables(schema="public")}
        assert tables == {
            "clicks": "TABLE",
            "hits": "MATVIEW",
            "large": "VIEW",
            "orders": "TABLE",
            "prices": "TABLE",
        }
        columns = {row.column_name: row for row in cursor.columns("orders")}
        assert list(columns) == ["shop", "id", "note", "total", "tags", "at"]
        total = columns["total"]
        assert (total.type_name, total.column_size, total.decimal_digits) == ("numeric", 10, 2)
        assert (total.nullable, columns["note"].column_def) == (0, "'none'")
        keys = [(row.key_seq, row.column_name) for row in cursor.primaryKeys("orders")]
        assert keys == [(1, "id"), (2, "shop")]
        indexed = {(row.index_name, row.column_name) for row in cursor.statistics("orders")}
        assert {("by_total", "total"), ("by_total", "at"), ("orders_pkey", "id")} <= indexed
        assert cursor.foreignKeys("orders").fetchall() == []
        assert [row.procedure_name for row in cursor.procedures(schema="public")] == ["twice"]
        assert "int8" in {row.type_name for row in cursor.getTypeInfo()}
