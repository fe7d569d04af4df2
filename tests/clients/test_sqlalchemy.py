"""SQLAlchemy 2, which works from what it reflects, and pandas on top of it."""

from contextlib import closing, contextmanager
from itertools import islice

import pandas as pd
import pytest
import sqlalchemy as sa

from .dbapi import as_text
from .scenario import RefusedError, Scenario


@pytest.fixture(params=["psycopg", "psycopg2"])
def engine(request, server):
    made = sa.create_engine(f"postgresql+{request.param}://", connect_args=server.parameters())
    yield made
    made.dispose()


def with_names(sql):
    return sa.text(sql.replace("$", ":p"))


@contextmanager
def refusals():
    try:
        yield
    except (sa.exc.DBAPIError, pd.errors.DatabaseError) as error:
        cause = error if isinstance(error, sa.exc.DBAPIError) else error.__cause__
        raise RefusedError(cause.orig.diag.sqlstate) from error


class SqlAlchemy:
    def __init__(self, engine):
        self.engine = engine
        self.metadata = sa.MetaData()
        self.metadata.reflect(engine)

    def table(self, insert):
        return self.metadata.tables[insert.split()[2]]

    def query(self, sql, parameter):
        with self.engine.connect() as connection:
            return [as_text(row) for row in connection.execute(with_names(sql), {"p1": parameter})]

    def batch(self, sql, rows):
        names = self.table(sql).columns.keys()
        with refusals(), self.engine.begin() as connection:
            values = [dict(zip(names, row, strict=True)) for row in rows]
            connection.execute(self.table(sql).insert(), values)

    def copy(self, select, insert):
        with self.engine.begin() as connection:
            rows = connection.execute(sa.text(select)).mappings().all()
            connection.execute(self.table(insert).insert(), rows)

    def follow(self, sql, count, on_row):
        with self.engine.connect().execution_options(yield_per=1) as connection:
            for row in islice(connection.execute(sa.text(sql)), count):
                on_row(as_text(row))


class TestSqlAlchemy(Scenario):
    @pytest.fixture
    def client(self, engine, relations):
        return SqlAlchemy(engine)


class Pandas(SqlAlchemy):
    def append(self, frame, insert):
        table = self.table(insert)
        types = {column.name: column.type for column in table.columns}
        frame.to_sql(table.name, self.engine, if_exists="append", index=False, dtype=types)

    def query(self, sql, parameter):
        frame = pd.read_sql(with_names(sql), self.engine, params={"p1": parameter})
        return [as_text(row) for row in frame.itertuples(index=False)]

    def batch(self, sql, rows):
        with refusals():
            self.append(pd.DataFrame(rows, columns=self.table(sql).columns.keys()), sql)

    def copy(self, select, insert):
        # A frame of several rows would turn integers to floats, to make room for NULL.
        for frame in pd.read_sql(select, self.engine, coerce_float=False, chunksize=1):
            self.append(frame.astype(object), insert)  # to_sql makes an integer of a timedelta64.

    def follow(self, sql, count, on_row):
        with (
            self.engine.connect().execution_options(yield_per=1) as connection,
            closing(pd.read_sql(sql, connection, chunksize=1)) as frames,
        ):
            for frame in islice(frames, count):
                on_row(as_text(frame.iloc[0]))


@pytest.mark.parametrize("engine", ["psycopg"], indirect=True)
class TestPandas(Scenario):
    @pytest.fixture
    def client(self, engine, relations):
        return Pandas(engine)

    def test_makes_a_table_of_a_frame(self, engine):
        at = pd.to_datetime(["2026-01-05 10:30:15.25", None]).as_unit("us")
        frame = pd.DataFrame({"n": [1, 2], "x": [0.5, None], "name": ["é", None], "at": at})
        for _ in range(2):
            frame.to_sql("frames", engine, if_exists="replace")
        found = pd.read_sql("frames", engine, index_col="index").sort_index()
        pd.testing.assert_frame_equal(found, frame, check_names=False)


def test_inspector(sample, engine):
    inspector = sa.inspect(engine)
    assert {"public", "other"} <= set(inspector.get_schema_names())
    assert sorted(inspector.get_table_names()) == ["clicks", "orders", "prices"]
    assert inspector.get_table_names("other") == ["Odd name"]
    assert inspector.get_view_names() == ["large"]
    assert inspector.get_materialized_view_names() == ["hits"]
    assert inspector.has_table("orders")
    assert not inspector.has_table("absent")
    assert inspector.get_view_definition("large") == "SELECT id FROM orders WHERE total > 100"
    assert inspector.get_table_comment("orders") == {"text": "What was sold"}
    assert inspector.get_pk_constraint("orders")["constrained_columns"] == ["id", "shop"]
    indexes = inspector.get_indexes("orders")
    assert [(i["name"], i["column_names"]) for i in indexes] == [("by_total", ["total", "at"])]
    assert inspector.get_foreign_keys("orders") == []
    assert [
        (c["name"], c["type"].compile(engine.dialect), c["nullable"], c["default"], c["comment"])
        for c in inspector.get_columns("orders")
    ] == [
        ("shop", "INTEGER", False, None, None),
        ("id", "BIGINT", False, None, None),
        ("note", "VARCHAR(20)", True, "'none'", None),
        ("total", "NUMERIC(10, 2)", False, None, "With tax"),
        ("tags", "TEXT[]", True, None, None),
        ("at", "TIMESTAMP(3) WITHOUT TIME ZONE", True, None, None),
    ]


def test_reflected_tables_are_written_and_read(sample, engine):
    metadata = sa.MetaData()
    metadata.reflect(engine, views=True)
    with engine.begin() as connection:
        connection.execute(metadata.tables["orders"].insert(), {"shop": 1, "id": 7, "total": 200})
    with engine.connect() as connection:
        assert connection.execute(metadata.tables["large"].select()).all() == [(7,)]
