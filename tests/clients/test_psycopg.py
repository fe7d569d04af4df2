"""psycopg 3, in text and binary forms, and psycopg 2."""

from contextlib import closing
from itertools import islice

import psycopg
import psycopg2
import psycopg2.extras
import pytest
from psycopg.types.json import Json

from .dbapi import DbApiClient, as_text
from .scenario import RefusedError, Scenario

JSON_OID = 114


def with_json(wrap, row, description):
    return [
        wrap(value) if column.type_code == JSON_OID and value is not None else value
        for value, column in zip(row, description, strict=True)
    ]


class Psycopg3(DbApiClient):
    def __init__(self, connection, binary):
        super().__init__(connection)
        self.binary = binary
        self.placeholder = "%b" if binary else "%s"

    def cursor(self):
        return self.connection.cursor(binary=self.binary)

    def parameters(self, row, description):
        return with_json(Json, row, description)

    def batch(self, sql, rows):
        try:
            with self.connection.transaction():
                self.cursor().executemany(self.spell(sql), rows)  # In pipeline mode.
        except psycopg.Error as error:
            raise RefusedError(error.sqlstate) from error

    def follow(self, sql, count, on_row):
        with closing(self.cursor().stream(sql)) as rows:
            for row in islice(rows, count):
                on_row(as_text(row))
        self.connection.rollback()


class TestPsycopg3(Scenario):
    @pytest.fixture(params=["text", "binary"])
    def client(self, request, server):
        return Psycopg3(server.connect(autocommit=False), request.param == "binary")


class Psycopg2(DbApiClient):
    def parameters(self, row, description):
        return with_json(psycopg2.extras.Json, row, description)

    def batch(self, sql, rows):
        try:
            with self.connection:
                psycopg2.extras.execute_batch(self.cursor(), self.spell(sql), rows)
        except psycopg2.Error as error:
            raise RefusedError(error.pgcode) from error

    def follow(self, sql, count, on_row):
        with self.connection, self.connection.cursor("following") as cursor:
            cursor.itersize = 1
            cursor.execute(sql)
            for row in islice(cursor, count):
                on_row(as_text(row))


class TestPsycopg2(Scenario):
    @pytest.fixture
    def client(self, server):
        with closing(psycopg2.connect(**server.parameters())) as connection:
            psycopg2.extras.register_uuid(conn_or_curs=connection)
            yield Psycopg2(connection)
