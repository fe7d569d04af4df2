"""SQLAlchemy 2 reflects relations, and queries what it reflected."""

import pytest
import sqlalchemy as sa


@pytest.fixture(params=["psycopg", "psycopg2"])
def engine(request, sample):
    made = sa.create_engine(f"postgresql+{request.param}://", connect_args=sample.parameters())
    yield made
    made.dispose()


def test_inspector(engine):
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


def test_reflected_tables_are_written_and_read(engine):
    metadata = sa.MetaData()
    metadata.reflect(engine, views=True)
    with engine.begin() as connection:
        connection.execute(metadata.tables["orders"].insert(), {"shop": 1, "id": 7, "total": 200})
    with engine.connect() as connection:
        assert connection.execute(metadata.tables["large"].select()).all() == [(7,)]
