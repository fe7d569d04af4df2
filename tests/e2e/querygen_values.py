"""Typed random expressions. None of them can fail, or tell equal values apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from random import Random


class Type(Enum):
    INTEGER = "INTEGER"
    TEXT = "VARCHAR"
    DECIMAL = "DECIMAL"
    FLOAT = "DOUBLE PRECISION"
    BOOLEAN = "BOOLEAN"
    TIMESTAMP = "TIMESTAMP"


@dataclass(frozen=True)
class Term:
    """An expression that can be an operand as it stands."""

    sql: str
    type: Type


Scope = Sequence[Term]

# Few, so that they meet. PostgreSQL adds these floats exactly, in any order.
VALUES = {
    Type.INTEGER: ["-3", "0", "1", "1", "2", "2", "7"],
    Type.TEXT: ["''", "'a'", "'a'", "'A'", "'ab'", "'é'"],
    Type.DECIMAL: ["1.0", "1.00", "2.0", "-2.5", "0.0", "100000000000000000000"],
    Type.FLOAT: ["'0'", "'-0'", "'1'", "'0.5'", "'-1.25'", "'1024'", "'NaN'"],
    Type.BOOLEAN: ["true", "false"],
    Type.TIMESTAMP: ["'1969-12-30 18:00'", "'1969-12-31 23:00'", "'1970-01-01'", "'1970-01-03'"],
}
NUMBERS = (Type.INTEGER, Type.DECIMAL, Type.FLOAT)
COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="]

# By the type of the result: a template, and the types of its operands.
_FORMS: dict[Type, list[tuple[str, *tuple[Type, ...]]]] = {
    Type.INTEGER: [
        ("({} + {})", Type.INTEGER, Type.INTEGER),
        ("({} - 1)", Type.INTEGER),
        ("({} % 2)", Type.INTEGER),
        ("(9 / nullif({}, 0))", Type.INTEGER),
        ("abs({})", Type.INTEGER),
        ("length({})", Type.TEXT),
    ],
    Type.TEXT: [
        ("upper(replace({}, 'é', 'e'))", Type.TEXT),
        ("({} || 'b')", Type.TEXT),
        ("substr({}, 1, 1)", Type.TEXT),
        ("CAST({} AS VARCHAR)", Type.INTEGER),
    ],
    Type.DECIMAL: [("({} + {})", Type.DECIMAL, Type.INTEGER), ("({} * 2)", Type.DECIMAL)],
    Type.FLOAT: [("({} - {})", Type.FLOAT, Type.FLOAT), ("(- {})", Type.FLOAT)],
    Type.BOOLEAN: [("({} LIKE 'a%')", Type.TEXT), ("({} IS NOT TRUE)", Type.BOOLEAN)],
    Type.TIMESTAMP: [
        ("date_trunc('day', {})", Type.TIMESTAMP),
        ("({} + INTERVAL '1 hour')", Type.TIMESTAMP),
    ],
}


def listed(terms: Scope) -> str:
    return ", ".join(term.sql for term in terms)


class Values:
    def __init__(self, chance: Random) -> None:
        self.chance = chance

    def maybe(self, odds: float) -> bool:
        return self.chance.random() < odds

    def some(self, scope: Scope, least: int, most: int) -> list[Term]:
        return self.chance.sample(scope, min(self.chance.randint(least, most), len(scope)))

    def stored(self, type_: Type) -> str:
        """A value for a column of this type."""
        return "NULL" if self.maybe(0.2) else self.chance.choice(VALUES[type_])

    def constant(self, type_: Type) -> Term:
        text = "NULL" if self.maybe(0.07) else self.chance.choice(VALUES[type_])
        plain = text.isdigit() if type_ is Type.INTEGER else type_ is Type.TEXT and text != "NULL"
        return Term(text if plain else f"CAST({text} AS {type_.value})", type_)

    def column(self, scope: Scope, type_: Type) -> Term:
        """Or a constant, if the scope has no column of the type."""
        fitting = [term for term in scope if term.type is type_]
        return self.chance.choice(fitting) if fitting else self.constant(type_)

    def value(self, scope: Scope, type_: Type | None = None) -> Term:
        type_ = type_ or self.chance.choice(scope).type
        if self.maybe(0.72):
            return self.column(scope, type_)
        if self.maybe(0.55):
            template, *operands = self.chance.choice(_FORMS[type_])
            return Term(template.format(*(self.value(scope, t).sql for t in operands)), type_)
        first, second = self.value(scope, type_).sql, self.constant(type_).sql
        forms: list[Callable[[], str]] = [
            lambda: f"coalesce({first}, {second})",
            lambda: f"nullif({first}, {second})",
            lambda: f"CASE WHEN {self.test(scope)} THEN {first} END",
            lambda: f"CASE WHEN {self.test(scope)} THEN {second} ELSE {first} END",
        ]
        return Term(self.chance.choice(forms)(), type_)

    def comparison(self, left: Scope, right: Scope, operator: str | None = None) -> str:
        """Between a value of each scope, if they have a type in common."""
        shared = [term.type for term in left if any(term.type is other.type for other in right)]
        type_ = self.chance.choice(shared or [Type.INTEGER])
        other = self.chance.choice(NUMBERS) if type_ is Type.INTEGER and self.maybe(0.1) else type_
        operator = operator or self.chance.choice([*COMPARISONS, "IS NOT DISTINCT FROM"])
        return f"({self.value(left, type_).sql} {operator} {self.value(right, other).sql})"

    def test(self, scope: Scope) -> str:
        term = self.chance.choice(scope)
        one, other = self.constant(term.type).sql, self.constant(term.type).sql
        negation = self.chance.choice(["", "NOT "])
        forms: list[Callable[[], str]] = [
            lambda: f"({term.sql} IS {negation}NULL)",
            lambda: f"({term.sql} {self.chance.choice(COMPARISONS[2:])} {one})",
            lambda: f"({term.sql} IS DISTINCT FROM {one})",
            lambda: f"({term.sql} {negation}IN ({one}, {other}))",
            lambda: f"({term.sql} {negation}BETWEEN {one} AND {other})",
            lambda: self.comparison(scope, scope),
            lambda: f"({negation}{self.value(scope, Type.BOOLEAN).sql})",
            lambda: f"({self.test(scope)} OR {self.test(scope)})",
        ]
        return self.chance.choice(forms)()

    def order(self, terms: Scope) -> str:
        ways = ["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
        return ", ".join(term.sql + self.chance.choice(ways) for term in terms)

    def total_order(self, scope: Scope) -> str:
        """Rows that tie under it are equal in all of the scope's columns."""
        return self.order(self.chance.sample(scope, len(scope)))

    def aggregate(self, scope: Scope, over: str = "") -> Term:
        """`over` makes it a window function."""
        term = self.chance.choice(scope)
        distinct = "DISTINCT " if not over and self.maybe(0.25) else ""
        calls = [("count(*)", "{}", Type.INTEGER), (f"count({distinct}$)", "{}", Type.INTEGER)]
        if term.type is Type.BOOLEAN:
            calls += [(f"{name}($)", "{}", term.type) for name in ("bool_and", "bool_or")]
        else:
            calls += [(f"{name}($)", "{}", term.type) for name in ("min", "max")]
        if term.type in NUMBERS:  # The types of sums and averages of integers differ.
            exact = "CAST({} AS BIGINT)" if term.type is Type.INTEGER else "{}"
            calls += [(f"sum({distinct}$)", exact, term.type)] * 2
        if term.type is Type.INTEGER:
            calls += [(f"avg({distinct}$)", "round(CAST({} AS DECIMAL), 3)", Type.DECIMAL)]
            calls += [(f"bit_{self.chance.choice(['and', 'or', 'xor'])}($)", "{}", term.type)]
        if term.type in (Type.INTEGER, Type.TEXT) and not over:
            before = [] if distinct else [t for t in self.some(scope, 0, 1) if t != term]
            order = f"ORDER BY {self.order([*before, term])}"
            calls += [(f"array_agg({distinct}$ {order})", "CAST({} AS VARCHAR)", Type.TEXT)]
            if term.type is Type.TEXT:
                calls += [(f"string_agg({distinct}$, ',' {order})", "{}", Type.TEXT)]
        call, around, type_ = self.chance.choice(calls)
        filtered = f" FILTER (WHERE {self.test(scope)})" if self.maybe(0.2) else ""
        return Term(around.format(call.replace("$", term.sql) + filtered + over), type_)

    def _frame(self, unit: str, distances: Sequence[str]) -> str:
        bounds = [
            "UNBOUNDED PRECEDING",
            *(f"{distance} PRECEDING" for distance in reversed(distances)),
            "CURRENT ROW",
            *(f"{distance} FOLLOWING" for distance in distances),
            "UNBOUNDED FOLLOWING",
        ]
        start = self.chance.randrange(len(bounds) - 1)
        end = self.chance.randrange(max(start, 1), len(bounds))
        return f" {unit} BETWEEN {bounds[start]} AND {bounds[end]}"

    def partition(self, scope: Scope) -> str:
        keys = self.some(scope, 0, 1) + self.some(scope, 0, int(self.maybe(0.2)))
        return f"PARTITION BY {listed(keys)} " if keys else ""

    def peer_window_call(self, scope: Scope) -> Term:
        """One that gives the same to rows that tie."""
        partition = self.partition(scope)
        if self.maybe(0.2):
            return self.aggregate(scope, f" OVER ({partition})")
        key = self.chance.choice(scope)
        window = f"{partition}ORDER BY {self.order([key])}"
        if self.maybe(0.3):
            name = self.chance.choice(["rank", "dense_rank"])
            return Term(f"{name}() OVER ({window})", Type.INTEGER)
        if self.maybe(0.1):
            name = self.chance.choice(["percent_rank", "cume_dist"])
            return Term(f"round(CAST({name}() OVER ({window}) AS DECIMAL), 3)", Type.DECIMAL)
        distances = {
            Type.INTEGER: ["1", "4"],
            Type.TIMESTAMP: ["INTERVAL '1 hour'", "INTERVAL '2 days'"],
        }
        frame = self._frame("RANGE", distances.get(key.type, [])) if self.maybe(0.6) else ""
        return self.aggregate(scope, f" OVER ({window}{frame})")

    def row_window_call(self, scope: Scope, window: str) -> Term:
        """One that depends on each row's place in `window`, which must be a total order."""
        term = self.chance.choice(scope)
        framed = f" OVER ({window}{self._frame('ROWS', ['1', '2'])})"
        if self.maybe(0.4):
            return self.aggregate(scope, framed)
        if self.maybe(0.3):
            call = self.chance.choice(["row_number()", "row_number()", "ntile(3)"])
            return Term(f"{call} OVER ({window})", Type.INTEGER)
        if self.maybe(0.6):
            rest = self.chance.choice(["", ", 2", f", 1, {self.column(scope, term.type).sql}"])
            name = self.chance.choice(["lag", "lead"])
            return Term(f"{name}({term.sql}{rest}) OVER ({window})", term.type)
        call = self.chance.choice(["first_value({})", "last_value({})", "nth_value({}, 2)"])
        return Term(call.format(term.sql) + framed, term.type)
