"""Work that is done again loses and doubles no row: a step after a miss, a batch after a fault."""

from postgres import postgres_for_stores

COUNTING = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 9)"
CIRCLING = "WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT (n + m) % 7 FROM r, s WHERE m < 3)"
WITH_LOOK_UPS = [
    "SELECT * FROM (SELECT m FROM s LIMIT 5 OFFSET 2) AS t JOIN d ON d.n = m",
    "SELECT * FROM (SELECT m FROM s ORDER BY m DESC LIMIT 5 OFFSET 2) AS t JOIN d ON d.n = m",
    "SELECT * FROM (SELECT m FROM s ORDER BY m OFFSET 2) AS t LEFT JOIN d ON d.n = m",
    "(SELECT m FROM s LIMIT 2) UNION ALL SELECT n FROM s JOIN d ON d.n = m",
    "(SELECT m FROM s ORDER BY m LIMIT 2) UNION ALL SELECT n FROM s JOIN d ON d.n = m",
    f"{COUNTING} SELECT * FROM r JOIN d USING (n)",
    f"{CIRCLING} SELECT * FROM r JOIN d USING (n)",
    f"{COUNTING} SELECT n FROM r UNION ALL SELECT -n FROM s JOIN d ON d.n = m",
]


def test_limits_and_recursion_outlast_a_look_up_that_misses(db):
    with postgres_for_stores() as pg:
        pg.db.execute("CREATE TABLE d AS SELECT n, -n AS v FROM generate_series(0, 40) AS n")
        pg.db.execute("CREATE TABLE s (m INT)")
        db.execute(pg.create_store())
        db.execute("CREATE TABLE d WITH ('store' = 'pg'); CREATE STREAM s (m INT)")
        for target in db, pg.db:
            target.execute("INSERT INTO s SELECT m FROM generate_series(1, 30) AS g (m)")
        for select in WITH_LOOK_UPS:
            given = db.execute(f"{select} EMIT SNAPSHOT").fetchall()
            assert sorted(given) == sorted(pg.rows(select)) != [], select


def test_many_rows_of_a_batch_fail(db):
    db.execute("""
        CREATE STREAM s (n INT) WITH ('source.deserialization.error.handling' = 'IGNORE_AND_LOG');
        INSERT INTO s SELECT n FROM generate_series(0, 1499) AS g (n);
        CREATE STREAM t AS SELECT n, 1 / (n % 3) AS a, 1 / (n % 50) AS b FROM s;
        FLUSH""")
    bad = [n for n in range(1500) if n % 3 == 0 or n % 50 == 0]
    given = db.execute("SELECT n FROM t EMIT SNAPSHOT").fetchall()
    assert given == [(n,) for n in range(1500) if n not in bad]
    letters = db.execute('SELECT "offset" FROM sys.dead_letters ORDER BY 1 EMIT SNAPSHOT')
    assert letters.fetchall() == [(n,) for n in bad]


def test_rows_that_a_sink_refuses_leave_the_others_in_order(db):
    db.execute("""
        CREATE STREAM s (n INT);
        CREATE STREAM out (n INT, a INT NOT NULL, b INT NOT NULL);
        INSERT INTO s SELECT n FROM generate_series(1, 3000) AS g (n)
    """)
    db.execute("""
        INSERT INTO out SELECT n, nullif(n % 3, 0), nullif(n % 5, 0)
        FROM s WITH ('source.deserialization.error.handling' = 'IGNORE_AND_LOG')
    """)
    db.execute("FLUSH")
    kept = [(n,) for n in range(1, 3001) if n % 3 and n % 5]
    assert db.execute("SELECT n FROM out EMIT SNAPSHOT").fetchall() == kept
    letters = 'SELECT "offset" + 1 FROM sys.dead_letters ORDER BY 1'
    assert db.execute(letters).fetchall() == [(n,) for n in range(1, 3001) if n % 3 * (n % 5) == 0]
