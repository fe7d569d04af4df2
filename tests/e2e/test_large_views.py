"""Views that are scanned from a copy of their columns, and restored as they are used."""

import random

import psycopg
import pytest

ROWS = 600
SMALL_BATCHES = ("--batch-rows", "8", "--workers", "3")  # So few rows make a view large.


def test_repeated_scans_follow_every_change(make_server):
    db = make_server(*SMALL_BATCHES).connect()
    db.execute("""CREATE TABLE t (k INTEGER PRIMARY KEY, n BIGINT, word VARCHAR);
        CREATE MATERIALIZED VIEW bag AS SELECT n % 400 AS n, word FROM t""")
    chance, model = random.Random(1), {}
    for size in [ROWS, 0, 0, 1, 5, 0, 20, 3, ROWS, 0, 2, 40, 1]:
        keys = chance.sample(range(ROWS + 100), size)
        for key in keys:
            model[key] = (key, chance.randrange(1000), chance.choice([None, "", "ab"]))
        gone = keys[::5]
        with db.transaction():
            db.execute("DELETE FROM t WHERE k = ANY(%s)", [keys])
            with db.cursor().copy("COPY t FROM STDIN") as copy:
                for key in set(keys) - set(gone):
                    copy.write_row(model[key])
        for key in gone:
            del model[key]

        rows = sorted(model.values())
        assert db.execute("SELECT sum(n) FROM t").fetchone() == (sum(n for _, n, _ in rows),)
        assert db.execute("SELECT * FROM t ORDER BY k").fetchall() == rows
        bag = sorted(((n % 400, word) for _, n, word in rows), key=repr)
        assert sorted(db.execute("SELECT * FROM bag").fetchall(), key=repr) == bag
        top = db.execute("SELECT k FROM t ORDER BY n DESC, k LIMIT 7").fetchall()
        assert top == [(k,) for k, _, _ in sorted(rows, key=lambda row: (-row[1], row[0]))[:7]]
        joined = "SELECT count(*) FROM t a JOIN t b ON b.k = a.n WHERE b.word = 'ab'"
        matches = sum(n in model and model[n][2] == "ab" for _, n, _ in rows)
        assert db.execute(joined).fetchone() == (matches,)


def test_a_scan_sees_a_replaced_view_and_not_a_failed_step(make_server):
    db = make_server(*SMALL_BATCHES).connect()
    db.execute(f"""CREATE STREAM s (k INTEGER, n INTEGER);
        INSERT INTO s SELECT k, 1 FROM generate_series(1, {ROWS}) AS keys (k);
        CREATE MATERIALIZED VIEW v AS SELECT k, sum(n) AS n FROM s GROUP BY k""")
    total = "SELECT count(*), sum(n::BIGINT) FROM v"
    assert [db.execute(total).fetchone() for _ in range(3)] == [(ROWS, ROWS)] * 3
    db.execute("""CREATE OR REPLACE MATERIALIZED VIEW v AS
        SELECT k, (6 / sum(n))::VARCHAR AS n FROM s GROUP BY k""")
    assert [db.execute(total).fetchone() for _ in range(3)] == [(ROWS, 6 * ROWS)] * 3

    db.execute("INSERT INTO s VALUES (1, 1), (2, -1)")
    with pytest.raises(psycopg.Error, match="division by zero"):
        db.execute(total)
    db.execute("SET read_consistency = available")
    assert db.execute(total).fetchone() == (ROWS, 6 * ROWS)


@pytest.mark.parametrize("damage", ["flip", "cut"])
def test_no_row_is_read_from_a_damaged_checkpoint(server, db, damage):
    db.execute(f"""CREATE STREAM s (k INTEGER);
        INSERT INTO s SELECT * FROM generate_series(1, {ROWS});
        CREATE MATERIALIZED VIEW v WITH ('retention.millis' = 86400000)
            AS SELECT k, count(*) AS n FROM s GROUP BY k""")  # So it cannot be rebuilt.
    db.execute("FLUSH")
    server.stop()
    path = max((server.data_dir / "checkpoints").glob("*.*"), key=lambda path: path.stat().st_size)
    whole = path.read_bytes()
    path.write_bytes(whole[:-1] + (bytes([whole[-1] ^ 1]) if damage == "flip" else b""))
    server.start()
    with pytest.raises(psycopg.Error, match=r"is damaged|shorter than expected"):
        server.connect().execute("SELECT n FROM v WHERE k = 1")
