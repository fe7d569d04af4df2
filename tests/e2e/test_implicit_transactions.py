"""The writes of one message or pipeline, outside BEGIN."""

import psycopg
import pytest


def test_statements_about_the_session_commit_nothing(db):
    db.execute("CREATE TABLE t (n INTEGER)")
    for statement in (
        "SET application_name = 'app'",
        "RESET application_name",
        "SHOW TimeZone",
        "USE SCHEMA public",
        "DEALLOCATE ALL",
        "CLOSE ALL",
    ):
        with pytest.raises(psycopg.errors.DivisionByZero):
            db.execute(f"INSERT INTO t VALUES (1); {statement}; SELECT 1 / 0")
        assert db.execute("SELECT * FROM t").fetchall() == [], statement
    db.execute("INSERT INTO t VALUES (2); SET application_name = 'app'")
    assert db.execute("SELECT * FROM t").fetchall() == [(2,)]
