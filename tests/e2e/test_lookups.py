"""A temporal join meets the current version, however far behind its changelog is."""

import psycopg
import pytest

KEYS = 50_000


def test_a_row_waits_until_a_changelog_without_versions_is_read_to_its_end(server, db):
    server.write_file("names.jsonl", "".join(f'{{"id": {n}}}\n' for n in range(KEYS)))
    server.write_file("visits.jsonl", f'{{"id": {KEYS - 1}, "at": "2001-01-01 00:00:00"}}\n')
    db.execute("""
        CREATE STORE files WITH ('type' = 'FILE');
        CREATE CHANGELOG names (id BIGINT PRIMARY KEY)
            WITH ('store' = 'files', 'topic' = 'names.jsonl');
        CREATE STREAM visits (id BIGINT, at TIMESTAMP)
            WITH ('store' = 'files', 'topic' = 'visits.jsonl', 'timestamp' = 'at');
        CREATE STREAM named AS SELECT v.id FROM visits v JOIN names n ON n.id = v.id;
        FLUSH""")
    assert db.execute("SELECT id FROM named EMIT SNAPSHOT").fetchall() == [(KEYS - 1,)]


def test_a_row_meets_what_a_query_has_yet_to_write_to_the_changelog(db):
    db.execute("""
        CREATE STREAM deposits (id BIGINT, amount BIGINT);
        CREATE STREAM checks (id BIGINT, expected BIGINT);
        CREATE CHANGELOG totals AS SELECT id, sum(amount) AS total FROM deposits GROUP BY id;
        CREATE STREAM seen AS
            SELECT c.expected, t.total FROM checks c LEFT JOIN totals t ON t.id = c.id""")
    for n in range(1, 101):
        db.execute(f"INSERT INTO deposits VALUES ({n}, {n})")
        db.execute(f"INSERT INTO checks VALUES ({n}, {n})")
    assert db.execute("SELECT * FROM seen ORDER BY 1 EMIT SNAPSHOT").fetchall() == [
        (n, n) for n in range(1, 101)
    ]


def test_a_row_waits_for_a_stopped_writer_and_flush_says_so(db):
    db.execute("""
        CREATE STREAM deposits (id BIGINT, amount BIGINT);
        CREATE STREAM checks (id BIGINT);
        CREATE CHANGELOG totals AS SELECT id, sum(amount) AS total FROM deposits GROUP BY id;
        CREATE STREAM seen AS SELECT t.total FROM checks c JOIN totals t ON t.id = c.id;
        INSERT INTO deposits VALUES (1, 1); FLUSH; STOP QUERY totals""")
    db.execute("INSERT INTO deposits VALUES (1, 2)")
    db.execute("INSERT INTO checks VALUES (1)")
    with pytest.raises(psycopg.Error, match='"totals" is STOPPED'):
        db.execute("FLUSH")
    db.execute("START QUERY totals")
    assert db.execute("SELECT * FROM seen EMIT SNAPSHOT").fetchall() == [(3,)]
