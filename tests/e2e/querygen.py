"""Random queries whose answers, as bags of values, SQL fully determines."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from querygen_schema import Kind, Relation, Statement
from querygen_values import COMPARISONS, Scope, Term, Type, Values, listed

MOST_ROWS = 250


@dataclass(frozen=True)
class Query:
    """Its columns are named c0, c1 and so on."""

    sql: str
    types: list[Type]
    size: int  # A rough bound on its rows.
    has_order_by: bool = False
    ordered: bool = False  # Its rows have just one right order.

    def columns(self, prefix: str = "") -> list[Term]:
        return [Term(f"{prefix}c{n}", type_) for n, type_ in enumerate(self.types)]


@dataclass(frozen=True)
class Source:
    """What stands after FROM."""

    sql: str
    scope: list[Term]
    size: int


@dataclass(frozen=True)
class Place:
    """Where a query stands."""

    depth: int  # How many more levels may nest in it.
    outer: Scope = ()  # The columns of the queries around it.
    types: list[Type] | None = None  # What it must give.

    def within(self, outer: Scope = (), types: list[Type] | None = None) -> "Place":
        return Place(self.depth - 1, outer, types)


class QueryMaker(Values):
    """Makes one query, and notes what it reads."""

    def __init__(self, chance: Random, relations: list[Relation]) -> None:
        super().__init__(chance)
        self.reads: list[Relation] = []
        # A stream joined to a changelog by its key is a temporal join, which PostgreSQL lacks.
        self._hides_keys = self.maybe(0.6)
        self._relations = [r for r in relations if self._hides_keys or r.kind is not Kind.STREAM]
        self._named: list[tuple[str, Query]] = []
        self._numbers = itertools.count()

    def query(self, place: Place) -> Query:
        forms: dict[Callable[[Place], Query], int] = {
            self._plain: 8,
            self._grouped: 6,
            self._windowed: 3,
            self._distinct_on: 1,
            self._top: 2,
        }
        if place.depth > 0:
            forms |= {self._set_operation: 3, self._with: 1}
        query = self.chance.choices(list(forms), list(forms.values()))[0](place)
        return self._limited(query) if not query.has_order_by and self.maybe(0.12) else query

    def _alias(self) -> str:
        return f"t{next(self._numbers)}"

    def _relation(self) -> Source:
        alias = self._alias()
        if self._named and self.maybe(0.6):
            name, query = self.chance.choice(self._named)
            return Source(f"{name} {alias}", query.columns(f"{alias}."), query.size)
        derived = [r for r in self._relations if r.reads]
        basic = [r for r in self._relations if not r.reads]
        relation = self.chance.choice(derived if derived and self.maybe(0.15) else basic)
        self.reads.append(relation)
        hidden = int(self._hides_keys and relation.kind is Kind.CHANGELOG)
        scope = [Term(f"{alias}.{c.sql}", c.type) for c in relation.columns[hidden:]]
        return Source(f"{relation.name} {alias}", scope, relation.size)

    def _derived(self, query: Query) -> Source:
        alias = self._alias()
        return Source(f"({query.sql}) {alias}", query.columns(f"{alias}."), query.size)

    def _item(self, place: Place, joined: bool = False) -> Source:
        if place.depth > 0 and self.maybe(0.4):
            return self._derived(self.query(place.within(place.outer if self.maybe(0.2) else ())))
        if not joined or self.maybe(0.9):  # A view must read some relation.
            return self._relation()
        types, alias = [Type.INTEGER, self.chance.choice(list(Type))], self._alias()
        rows = ", ".join(f"({listed([self.constant(t) for t in types])})" for _ in range(3))
        return Source(
            f"(VALUES {rows}) {alias} (c0, c1)", Query("", types, 3).columns(f"{alias}."), 3
        )

    def _join(self, left: Source, right: Source) -> Source:
        scope = left.scope + right.scope
        kind = self.chance.choice(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "CROSS"])
        size = left.size * right.size
        if kind == "CROSS":
            return Source(f"{left.sql} CROSS JOIN {right.sql}", scope, size)
        tests = []
        if kind == "FULL" or self.maybe(0.75):  # PostgreSQL's FULL JOIN needs an equality.
            tests += [self.comparison(left.scope, right.scope, "=")]
            size = max(size // 2, left.size, right.size)
        if not tests or self.maybe(0.3):
            tests += [self.comparison(left.scope, right.scope)]
        if self.maybe(0.25):
            tests += [self.test(scope)]
        return Source(f"{left.sql} {kind} JOIN {right.sql} ON {' AND '.join(tests)}", scope, size)

    def _source(self, place: Place) -> Source:
        source = self._item(place)
        for _ in range(self.chance.choice([0, 0, 0, 1, 1, 2])):
            if place.depth > 0 and self.maybe(0.08):
                right = self._derived(self.query(place.within(source.scope)))
                form = self.chance.choice(["CROSS JOIN LATERAL {}", "LEFT JOIN LATERAL {} ON true"])
                sql = f"{source.sql} {form.format(right.sql)}"
                joined = Source(sql, source.scope + right.scope, source.size * right.size)
            else:
                joined = self._join(source, self._item(place, joined=True))
            source = joined if joined.size <= MOST_ROWS else source
        return source

    def _subquery(self, place: Place, scope: Scope, types: list[Type]) -> Place:
        outer = [*scope, *(place.outer if self.maybe(0.3) else ())]
        return place.within(outer if self.maybe(0.6) else (), types)

    def _scalar(self, place: Place, scope: Scope, type_: Type) -> Term:
        inner = self._subquery(place, scope, [type_])
        if type_ is Type.TEXT and self.maybe(0.3):
            query = self._plain(replace(inner, types=[Type.INTEGER]))
            return Term(f"CAST(ARRAY({query.sql} ORDER BY c0) AS VARCHAR)", type_)
        if self.maybe(0.7):
            return Term(f"({self._grouped(inner, key_count=0).sql})", type_)
        return Term(f"({self._plain(inner).sql} ORDER BY c0 DESC LIMIT 1)", type_)

    def _subquery_test(self, place: Place, scope: Scope) -> str:
        operands = [self.value(scope) for _ in range(1 + self.maybe(0.15))]
        inner = self._subquery(place, scope, [term.type for term in operands])
        negation, operator = self.chance.choice(["", "NOT "]), self.chance.choice(COMPARISONS)
        if len(operands) > 1 or self.maybe(0.3):
            return f"(({listed(operands)}) {negation}IN ({self.query(inner).sql}))"
        if self.maybe(0.45):
            return f"({negation}EXISTS ({self.query(inner).sql}))"
        if self.maybe(0.5):
            quantifier = self.chance.choice(["ANY", "ALL"])
            return f"({operands[0].sql} {operator} {quantifier} ({self.query(inner).sql}))"
        return f"({operands[0].sql} {operator} {self._scalar(place, scope, operands[0].type).sql})"

    def _from(self, place: Place, source: Source) -> str:
        tests = [self.test(source.scope)] if self.maybe(0.3) else []
        if place.outer and self.maybe(0.9):
            operator = "=" if self.maybe(0.5) else None
            tests += [self.comparison(source.scope, place.outer, operator)]
        if place.depth > 0 and self.maybe(0.3):
            tests += [self._subquery_test(place, source.scope)]
        joint = " OR " if self.maybe(0.15) else " AND "
        return f"FROM {source.sql}" + (f" WHERE {joint.join(tests)}" if tests else "")

    def _outputs(self, place: Place, scope: Scope, first: Scope = ()) -> list[Term]:
        """Values over the scope. Those in `first` are used if their types allow."""
        if place.types is None:
            return [*first, *(self.value(scope) for _ in range(self.chance.randint(1, 2)))]
        return [
            self.column(first, t) if any(term.type is t for term in first) else self.value(scope, t)
            for t in place.types
        ]

    def _select(self, outputs: list[Term], rest: str, size: int, head: str = "") -> Query:
        items = ", ".join(f"{term.sql} AS c{n}" for n, term in enumerate(outputs))
        return Query(f"SELECT {head}{items} {rest}", [term.type for term in outputs], size)

    def _plain(self, place: Place) -> Query:
        source = self._source(place)
        scope = [*source.scope, *(place.outer if self.maybe(0.15) else ())]
        outputs = self._outputs(place, scope, self.some(scope, 0, 2))
        if place.depth > 0 and self.maybe(0.25):
            type_ = outputs[-1].type if place.types or self.maybe(0.6) else Type.BOOLEAN
            outputs[-1] = (
                Term(self._subquery_test(place, source.scope), type_)
                if type_ is Type.BOOLEAN
                else self._scalar(place, source.scope, type_)
            )
        head = "DISTINCT " if self.maybe(0.15) else ""
        return self._select(outputs, self._from(place, source), source.size, head)

    def _grouping_sets(self, keys: list[Term]) -> str:
        sets = ", ".join(f"({listed(self.some(keys, 0, 2))})" for _ in range(2))
        return self.chance.choice(
            [
                f"ROLLUP ({listed(keys)})",
                f"CUBE ({listed(keys)})",
                f"GROUPING SETS ({sets}, ({listed(keys)}))",
            ]
        )

    def _grouped(self, place: Place, key_count: int | None = None) -> Query:
        source = self._source(place)
        key_count = self.chance.choice([0, 1, 1, 2]) if key_count is None else key_count
        keys = columns = self.some(source.scope, key_count, key_count)
        calls = [self.aggregate(source.scope) for _ in range(self.chance.randint(1, 3))]
        grouping, size = listed(keys), source.size if keys else 1
        if keys and self.maybe(0.2):
            grouping, size = self._grouping_sets(keys), 2 * size
            calls += [Term(f"GROUPING({listed(keys)})", Type.INTEGER)]
        elif keys and self.maybe(0.25):
            keys = [Term(f"nullif({k.sql}, {self.constant(k.type).sql})", k.type) for k in keys]
            grouping, columns = listed(keys), []
        rest = self._from(place, source) + (f" GROUP BY {grouping}" if keys else "")
        if columns and place.depth > 0 and self.maybe(0.1):
            rest += f" HAVING {self._subquery_test(place, columns)}"
        elif self.maybe(0.25):
            rest += f" HAVING {self.test(keys + calls)}"
        shown = calls + keys if self.maybe(0.7) else calls
        outputs = self._outputs(place, keys + calls, shown[:4])
        if not keys and not any(call.sql in term.sql for call in calls for term in outputs):
            outputs[0] = Term(f"CASE WHEN count(*) > 1 THEN {outputs[0].sql} END", outputs[0].type)
        return self._select(outputs, rest, size)

    def _windowed(self, place: Place) -> Query:
        source = self._source(place)
        scope = self.some(source.scope, 2, 3)
        # With two total orders, equal rows could pair their results in more than one way.
        window = f"{self.partition(scope)}ORDER BY {self.total_order(scope)}"
        calls = [
            self.row_window_call(scope, window) if self.maybe(0.5) else self.peer_window_call(scope)
            for _ in range(self.chance.randint(1, 2))
        ]
        outputs = self._outputs(place, scope, calls + self.some(scope, 0, 2))
        return self._select(outputs, self._from(place, source), source.size)

    def _distinct_on(self, place: Place) -> Query:
        source = self._source(place)
        key, *rest = self.some(source.scope, 2, 3)
        outputs = self._outputs(place, [key, *rest], rest)
        tail = f"{self._from(place, source)} ORDER BY {self.order([key, *rest])}"
        query = self._select(outputs, tail, source.size, f"DISTINCT ON ({key.sql}) ")
        return replace(query, has_order_by=True)

    def _top(self, place: Place) -> Query:
        source = self._source(place)
        scope = self.some(source.scope, 2, 3)
        name = self.chance.choice(["row_number", "row_number", "rank", "dense_rank"])
        order = self.total_order(scope) if name == "row_number" else self.order(scope[:1])
        rank = Term(f"{name}() OVER ({self.partition(scope)}ORDER BY {order})", Type.INTEGER)
        ranked = self._derived(self._select([rank, *scope], self._from(place, source), source.size))
        bound = self.chance.choice(["= 1", "<= 1", "<= 2", "< 4", "= 2", "BETWEEN 2 AND 3"])
        shown = ranked.scope[self.maybe(0.5) :]
        rest = f"FROM {ranked.sql} WHERE {ranked.scope[0].sql} {bound}"
        return self._select(self._outputs(place, shown, shown), rest, source.size)

    def _set_operation(self, place: Place) -> Query:
        left = self.query(place.within(place.outer, place.types))
        right = self.query(place.within(place.outer, left.types))
        name = self.chance.choice(["UNION", "UNION", "INTERSECT", "EXCEPT"])
        sql = f"({left.sql}) {name}{self.chance.choice(['', ' ALL'])} ({right.sql})"
        return Query(sql, left.types, left.size + right.size)

    def _with(self, place: Place) -> Query:
        name, named = f"w{next(self._numbers)}", self.query(place.within())
        self._named.append((name, named))
        body = self.chance.choice([self._plain, self._grouped])(place)
        self._named.pop()
        return replace(body, sql=f"WITH {name} AS ({named.sql}) {body.sql}")

    def _limited(self, query: Query) -> Query:
        limit = self.chance.choice(["", " LIMIT 1", " LIMIT 3", " LIMIT 3 OFFSET 2", " OFFSET 1"])
        sql = f"{query.sql} ORDER BY {self.total_order(query.columns())}{limit}"
        return replace(query, sql=sql, has_order_by=True, ordered=True)


def make_view(chance: Random, name: str, relations: list[Relation]) -> tuple[Relation, Query]:
    """A materialized view over some of the relations."""
    maker = QueryMaker(chance, relations)
    query = maker.query(Place(chance.choice([0, 1, 1, 1, 2, 2, 3])))
    body = f"VIEW {name} AS {query.sql}"
    definition = Statement(f"CREATE MATERIALIZED {body}", f"CREATE {body}")
    view = Relation(name, Kind.DERIVED, query.columns(), definition, False, query.size, maker.reads)
    return view, query


def make_replica(chance: Random, view: Relation, query: Query) -> Relation:
    """A changelog of the view's distinct rows and their counts, read from it or made afresh."""
    name, keys = f"{view.name}_log", listed(view.columns)
    source = chance.choice([view.name, f"({query.sql}) t"])
    body = f"{name} AS SELECT {keys}, count(*) AS copies FROM {source} GROUP BY {keys}"
    definition = Statement(f"CREATE CHANGELOG {body}", f"CREATE VIEW {body}")
    columns = [*view.columns, Term("copies", Type.INTEGER)]
    return Relation(name, Kind.DERIVED, columns, definition, False, view.size, [view])
