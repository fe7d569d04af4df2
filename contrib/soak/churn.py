"""Makes, uses and drops every kind of object, under names that never repeat."""

from contextlib import closing

from harness import PASSWORD
from turns import Client, Stage, expect

MAKE = """
CREATE SCHEMA {name}; USE SCHEMA {name};
CREATE STREAM s (n BIGINT) WITH ('topic.partitions' = 2);
CREATE TABLE t (k BIGINT PRIMARY KEY, v BIGINT);
CREATE INDEX ON t (v);
CREATE FUNCTION twice(n BIGINT) RETURNS BIGINT RETURN 2 * n;
CREATE VIEW doubled AS SELECT twice(n) AS n FROM s;
CREATE STREAM passed AS SELECT n FROM doubled;
CREATE MATERIALIZED VIEW {name} AS SELECT sum(n + v) FROM passed JOIN t ON n = k;
CREATE MATERIALIZED VIEW seen AS SELECT count(*) FROM public.totals WHERE n <> last;
INSERT INTO s SELECT * FROM generate_series(1, 100);
INSERT INTO t SELECT n, 1 FROM generate_series(1, 200) AS numbers (n);
STOP QUERY {name}; START QUERY {name};
CREATE OR REPLACE MATERIALIZED VIEW {name} AS SELECT sum(n + v) FROM passed JOIN t ON n = k + 0;
CREATE USER {name} PASSWORD '{password}';
GRANT USAGE ON SCHEMA {name} TO {name};
GRANT SELECT ON {name} TO {name};
"""
DROP = "USE SCHEMA public; DROP SCHEMA IF EXISTS {name} CASCADE; DROP USER IF EXISTS {name}"


class Churner(Client):
    period_s = 1.5

    def __init__(self, stage: Stage, number: int) -> None:
        super().__init__(stage, number)
        self._round = 0

    @property
    def _name(self) -> str:
        return f"churn_{self.number}_{self._round}"

    def begin(self) -> None:
        super().begin()
        self.db.execute(DROP.format(name=self._name))

    def turn(self) -> None:
        self._round += 1
        name = self._name
        self.db.execute(MAKE.format(name=name, password=PASSWORD))
        with closing(self.stage.connect(user=name)) as user:
            found = user.execute(f"SELECT * FROM {name}.{name}").fetchone()
        expect("a new view", found, (100 * 101 + 100,))
        expect("a new view of an old one", self.db.execute("SELECT * FROM seen").fetchone(), (0,))
        self.db.execute(DROP.format(name=name))
