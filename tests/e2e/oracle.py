"""One seed of the differential test: the same relations, queries and changes in both servers."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from random import Random

from harness import Server
from querygen import make_replica, make_view
from querygen_schema import Relation, Statement, base_relations, change, insert
from querygen_values import Type, Values
from wire import Outcome, Wire

QUERIES_PER_SEED = 40
ROUNDS = 4
NOT_SUPPORTED = "0A000"

Row = tuple[object, ...]


@dataclass
class Check:
    """A relation, and the queries that must all give PostgreSQL's rows for it."""

    relation: Relation
    readings: list[str]
    ordered: str | None = None  # The reading that must give them in order too.


def _rows(outcome: Outcome, relation: Relation) -> list[Row]:
    """Equal values compare as equal, whatever their text."""
    numeric = [column.type in (Type.DECIMAL, Type.FLOAT) for column in relation.columns]
    return [
        tuple(
            Decimal(text) if is_number and text is not None and text != "NaN" else text
            for text, is_number in zip(row, numeric, strict=True)
        )
        for row in outcome.rows
    ]


def _lineage(relation: Relation) -> list[Relation]:
    """It and all that it reads, each after its own inputs."""
    return list(dict.fromkeys([*(r for read in relation.reads for r in _lineage(read)), relation]))


class Trial:
    def __init__(self, server: Server, theirs: Wire, seed: int) -> None:
        self.failures: list[str] = []
        self._server = server
        self._theirs = theirs
        self._seed = seed
        self._chance = Random(seed)
        self._values = Values(self._chance)
        self._bases = base_relations(self._values)
        self._checks: list[Check] = []
        self._broken: set[Relation] = set()
        self._history: list[tuple[Relation | None, str]] = []  # None: it concerns them all.
        server.start(*self._flags())
        self._ours = Wire(server.connect())

    def run(self) -> None:
        """Leaves a reproduction of each fault in `failures`."""
        self._must(self._theirs, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        for relation in self._bases:
            self._apply(relation, relation.definition)
        self._add_views(range(QUERIES_PER_SEED // 2))
        self._compare_all()
        for relation in self._bases * 2:
            self._apply(relation, insert(self._values, relation))
        self._add_views(range(QUERIES_PER_SEED // 2, QUERIES_PER_SEED))
        self._compare_all()
        for _ in range(ROUNDS):
            self._disturb()
            self._compare_all()

    def _flags(self) -> list[str]:
        flags = ["--batch-rows", str(self._chance.choice([1, 3, 1024, 1024]))]
        flags += ["--workers", str(self._chance.randint(1, 4))]
        self._history.append((None, f"-- the server starts with {' '.join(flags)}"))
        return flags

    def _must(self, wire: Wire, sql: str) -> Outcome:
        outcome = wire.execute(sql)
        assert outcome.sqlstate is None, f"seed {self._seed}: {sql}\n{outcome.error}"
        return outcome

    def _say(self, relation: Relation | None, sql: str) -> None:
        self._history.append((relation, f"{sql};"))
        self._must(self._ours, sql)

    def _apply(self, relation: Relation, statement: Statement) -> None:
        self._must(self._theirs, statement.theirs)
        self._say(relation, statement.ours)

    def _is_sound(self, relation: Relation) -> bool:
        return not self._broken or self._broken.isdisjoint(_lineage(relation))

    def _fail(self, relation: Relation, sql: str, what: str) -> None:
        self._broken.add(relation)
        lineage = _lineage(relation)
        script = [line for about, line in self._history if about is None or about in lineage]
        self.failures.append("\n".join([f"-- seed {self._seed}", *script, f"{sql};", what]))

    def _create(self, check: Check) -> None:
        relation = check.relation
        self._must(self._theirs, relation.definition.theirs)
        outcome = self._ours.execute(relation.definition.ours)
        if outcome.sqlstate is not None:
            self._fail(relation, relation.definition.ours, f"{outcome.sqlstate} {outcome.error}")
        self._history.append((relation, f"{relation.definition.ours};"))
        self._checks.append(check)

    def _add_views(self, numbers: range) -> None:
        for number in numbers:
            small = [c.relation for c in self._checks if len(c.relation.definition.ours) < 300]
            views = [r for r in small if r.size < 40 and not r.name.endswith("_log")]
            view, query = make_view(self._chance, f"v{number}", self._bases + views)
            replica = make_replica(self._chance, view, query) if self._values.maybe(0.15) else None
            snapshot = f"{query.sql} EMIT SNAPSHOT"
            readings = [snapshot, f"SELECT * FROM {view.name}"]
            checks = [Check(view, readings, snapshot if query.ordered else None)]
            if replica is not None:
                checks.append(Check(replica, [f"SELECT * FROM {replica.name} EMIT SNAPSHOT"]))
            for check in checks:
                if self._is_sound(check.relation):
                    self._create(check)
                else:
                    self._checks.append(check)

    def _change(self) -> None:
        """A transaction brings the changes of several inputs in one step."""
        together = self._values.maybe(0.5)
        if together:
            self._say(None, "BEGIN")
        for relation in self._chance.sample(self._bases, self._chance.randint(2, len(self._bases))):
            self._apply(relation, change(self._values, relation))
        if together:
            self._say(None, "COMMIT")

    def _disturb(self) -> None:
        chosen = [check.relation for check in self._chance.sample(self._checks, 3)]
        paused = [relation for relation in chosen if self._is_sound(relation)]
        self._control("STOP", paused)
        for _ in range(self._chance.randint(1, 2)):
            self._change()
        if self._values.maybe(0.25):
            kill = self._values.maybe(0.5)
            self._history.append((None, "-- kill -9" if kill else "-- SIGTERM"))
            self._server.restart(*self._flags(), kill=kill)
            self._ours = Wire(self._server.connect())
        self._control("START", paused)

    def _control(self, verb: str, relations: list[Relation]) -> None:
        for relation in relations:
            sql = f"{verb} QUERY {relation.name}"
            outcome = self._ours.execute(sql)
            if outcome.sqlstate is not None:
                self._fail(relation, sql, f"{outcome.sqlstate} {outcome.error}")
            self._history.append((relation, f"{sql};"))

    def _compare_all(self) -> None:
        for check in self._checks:
            if self._is_sound(check.relation):
                self._compare(check)

    def _compare(self, check: Check) -> None:
        relation = check.relation
        answer = self._theirs.execute(f"SELECT * FROM {relation.name}")
        if answer.sqlstate == NOT_SUPPORTED:  # A FULL JOIN whose equality it has folded away.
            return
        assert answer.sqlstate is None, f"{relation.definition.theirs}\n{answer.error}"
        expected = _rows(answer, relation)
        for sql in check.readings:
            outcome = self._ours.execute(sql)
            if outcome.sqlstate is not None:
                self._fail(relation, sql, f"{outcome.sqlstate} {outcome.error}")
                return
            got = _rows(outcome, relation)
            missing, extra = Counter(expected) - Counter(got), Counter(got) - Counter(expected)
            if missing or extra:
                self._fail(relation, sql, f"missing {dict(missing)}\nextra {dict(extra)}")
                return
            if sql == check.ordered and got != expected:
                self._fail(relation, sql, f"wrong order {got}\nexpected {expected}")
                return
