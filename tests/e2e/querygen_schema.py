"""Random relations of each kind, and random changes to their rows."""

from dataclasses import dataclass, field
from enum import Enum

from querygen_values import Term, Type, Values

ROWS = 6  # About as many as a relation holds.


class Kind(Enum):
    TABLE = "TABLE"
    STREAM = "STREAM"
    CHANGELOG = "CHANGELOG"
    DERIVED = "derived"


@dataclass(frozen=True)
class Statement:
    """The same thing, said to Millrace and to PostgreSQL."""

    ours: str
    theirs: str


@dataclass(eq=False)
class Relation:
    name: str
    kind: Kind
    columns: list[Term]
    definition: Statement
    keyed: bool = False  # By its first column.
    size: int = ROWS  # A rough bound on its rows.
    reads: list["Relation"] = field(default_factory=list)


def _base_relation(values: Values, name: str, kind: Kind, keyed: bool) -> Relation:
    columns = [Term("id", Type.INTEGER), Term("k", Type.INTEGER)]
    columns += [Term(t.name[:2].lower() + "_", t) for t in values.chance.sample(list(Type), 3)]
    parts = ["id BIGINT", *(f"{column.sql} {column.type.value}" for column in columns[1:])]
    body = f"{name} ({', '.join(parts)}{', PRIMARY KEY (id)' if keyed else ''})"
    split = kind is not Kind.TABLE and values.maybe(0.5)
    options = " WITH ('topic.partitions' = 2)" if split else ""
    definition = Statement(f"CREATE {kind.value} {body}{options}", f"CREATE TABLE {body}")
    return Relation(name, kind, columns, definition, keyed)


def base_relations(values: Values) -> list[Relation]:
    return [
        _base_relation(values, "keyed", Kind.TABLE, True),
        _base_relation(values, "heap", Kind.TABLE, False),
        _base_relation(values, "events", Kind.STREAM, False),
        _base_relation(values, "ticks", Kind.STREAM, False),
        _base_relation(values, "latest", Kind.CHANGELOG, True),
    ]


def insert(values: Values, relation: Relation) -> Statement:
    count = values.chance.randint(1, 2 if relation.kind is Kind.STREAM else 4)
    rows = [
        ", ".join([str(key), *(values.stored(column.type) for column in relation.columns[1:])])
        for key in values.chance.sample(range(ROWS), count)
    ]
    if not relation.keyed and values.maybe(0.3):
        rows.append(rows[0])
    sql = f"INSERT INTO {relation.name} VALUES ({'), ('.join(rows)})"
    if not relation.keyed:
        return Statement(sql, sql)
    settings = ", ".join(f"{column.sql} = excluded.{column.sql}" for column in relation.columns[1:])
    upsert = f"{sql} ON CONFLICT (id) DO UPDATE SET {settings}"
    return Statement(sql if relation.kind is Kind.CHANGELOG else upsert, upsert)


def change(values: Values, relation: Relation) -> Statement:
    if relation.kind is Kind.STREAM or values.maybe(0.55):
        return insert(values, relation)
    where = values.chance.choice(
        [f"id = {values.chance.randrange(ROWS)}", "id % 2 = 0", values.test(relation.columns)]
    )
    column = values.chance.choice(relation.columns[1:])
    if values.maybe(0.5):
        sql = f"UPDATE {relation.name} SET {column.sql} = {values.stored(column.type)}"
    else:
        sql = f"DELETE FROM {relation.name}"
    return Statement(f"{sql} WHERE {where}", f"{sql} WHERE {where}")
