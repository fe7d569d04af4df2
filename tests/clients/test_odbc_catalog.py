"""psqlODBC's catalog calls, through unixODBC."""

from contextlib import closing

import pyodbc


def test_catalog_calls(sample):
    settings = "Server={host};Port={port};Database={dbname};Uid={user};Pwd={password}"
    source = "Driver=PostgreSQL Unicode;" + settings.format(**sample.parameters())
    with closing(pyodbc.connect(source, autocommit=True)) as connection:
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
