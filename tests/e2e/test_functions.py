"""The reference's examples give their results, and functions agree with PostgreSQL's."""

import itertools
import re

from harness import ROOT
from postgres import postgres
from wire import Wire

EXAMPLE = re.compile(r"\| `([^`]+)` \| `([^`]*)` \|$", re.MULTILINE)

NUMBERS = ["0", "0.5", "-0.5", "7", "-12.345", "99.996", "1234567.891", "100"]
PATTERNS = [
    "999",
    "9",
    "0",
    "000",
    "999.99",
    "990.00",
    "FM999.99",
    "FM990.00",
    "FM999.90",
    "FM9,999,999.00",
    "9,999,999",
    "9G999G999D99",
    "S999",
    "999S",
    "S990.9",
    "FMS999",
    "999MI",
    "FM999MI",
    "MI999",
    "0999.9",
    "9099",
    ".99",
    "$999.99",
    "990.0%",
    '"n="999',
    "FM0000",
]
ARRAYS = [f"{text}::int[]" for text in ("NULL", "'{}'", "'{1}'", "'{2,1,2}'", "'{3,NULL,1}'")]
ELEMENTS = ["NULL::int", "1", "2", "9"]
DOCUMENTS = [
    *("1", "1.0", '"a"', "null", "true", "[]", "{}", '["a", 1, [2, 3]]', "[[3]]", '{"a": null}'),
    *('{"a": {"b": [1, "x\\n\\u00e9"]}, "c": 2}', '{"a": {"b": [1]}}', ' {"a": 1, "\\u0061": 2} '),
]
TIMES = [f"TIMESTAMP '{t}'" for t in ("2024-02-29 12:00", "2023-03-31 13:00:00.5", "1969-12-01")]
SPANS = [
    "1 mon -1 hour",
    "-35 days 50 hours",
    "1 day -49 hours",
    "-2 mon 61 days",
    "1 year 30 days",
]
TEXTS = ["''", "'a,b,,c'", "'été 12, 3'", "NULL::text"]
REGEXES = ["','", "''", "'[0-9]*'", "'(.),(x)?'", "' *'"]
LITERALS = [
    *("{}", " { a , b c } ", '{"",NULL,"NULL",nul\\l}', '{"a\\"b","\\\\",a\\ }', '{"{,}"}'),
    *("{a", "{a,}", "{,}", "a", "{a}b", '{"a"b}', '{a"b"}', '{"a}', ""),
]

# Each is a template, and the values for each of its places.
CASES = [
    ("to_char({}, '{}')", NUMBERS, PATTERNS),
    ("to_char({}::float8, '{}')", ["0.5", "-2.5", "0.125", "2.675"], ["9", "990.99"]),
    ("to_char(12, '{}')", ['99\\"', '"a\\"9"99']),
    ("to_date('{}', '{}')", ["2020 - 01 - 02", "2020  01  02"], ["YYYY-MM-DD"]),
    ("to_timestamp('2020 {}', 'YYYY {}')", ["12345"], ["MSSS", "SSMS", "FF3MI"]),
    ("{} {} {}", ARRAYS, ["=", "<", ">=", "||", "@>", "<@", "&&", "IS DISTINCT FROM"], ARRAYS),
    ("{} {} {} ({})", ELEMENTS, ["=", "<>", "<", ">="], ["ANY", "ALL"], ARRAYS),
    ("array_{}({}, {})", ["append", "position", "remove", "length", "lower"], ARRAYS, ELEMENTS),
    ("array_prepend({}, {})", ELEMENTS, ARRAYS),
    ("({})[{}]", ARRAYS, ["0", "1", "2", "NULL", "2:3", "0:9", "3:2", "2:", ":1"]),
    ("array_to_string({}, '-'{})", ARRAYS, ["", ", '*'", ", NULL"]),
    ("array_replace({}, {}, 7)", ARRAYS, ELEMENTS),
    ("({})::{}", ARRAYS, ["text", "text[]", "numeric(3,1)[]", "float8[]", "boolean[]"]),
    ("'{}'::text[]", LITERALS),
    ("string_to_array({}, {}{})", TEXTS, ["','", "''", "NULL"], ["", ", ''"]),
    ("regexp_{}({}, {})", ["match", "split_to_array", "count", "substr"], TEXTS, REGEXES),
    ("regexp_count({}, {}, {})", TEXTS, REGEXES, ["0", "2", "7", "99"]),
    ("regexp_substr({}, {}, 2, {}, 'i', {})", TEXTS, REGEXES, "12", "013"),
    ("'{}'::json {} {}", DOCUMENTS, ["->", "->>"], ["'a'", "0", "-1", "9"]),
    ("'{}'::json {} '{}'", DOCUMENTS, ["#>", "#>>"], ["{}", "{a,b,1}", "{-1,0}", "{a,NULL}"]),
    ("'{}'::jsonb @> '{}'", DOCUMENTS, DOCUMENTS[:-1]),
    ("'{}'::jsonb {}", DOCUMENTS, ["? 'a'", "?| '{b,c}'", "?& '{a,c}'", "?& '{}'"]),
    ("json_{}('{}')", ["typeof", "array_length"], DOCUMENTS),
    ("'{}'::json", ["", "{", "[1,]", "01", "1 2", '"\\x"', "nul", "1e999", '{"a" 1}']),
    ("'{}'::jsonb::int", ["1", "2.5", "1e20"]),
    (
        "{}({})",
        ["to_json", "json_build_array", "quote_literal", "quote_nullable", "pg_typeof"],
        [
            "1.50",
            "true",
            "NULL::int",
            "'\\x01'::bytea",
            TIMES[1],
            f"{TIMES[0]}::timestamptz",
            "ARRAY[1.5, NULL]",
            "'NaN'::float8",
            "INTERVAL '1 day'",
            "'a\"''\\'::varchar",
        ],
    ),
    ("json_build_object({})", ["", "'a', 1, 2, ARRAY['x'], true, '[1]'::json"]),
    ("quote_ident('{}')", ["a_1", "1a", "A", "select", 'a"b', "", "é"]),
    ("format('{}', 'é', NULL, true)", ["%s%s%s", "%I %L %L", "%3$s %1$4s|%-3s|%%", "%2$I", "%4$s"]),
    ("to_hex({})", ["0", "-1", "-1::bigint", "48879"]),
    ("{}({}, {})", ["gcd", "lcm"], ["0", "-12", "2147483647"], ["0", "18"]),
    ("div({}, {})", NUMBERS, NUMBERS),
    ("width_bucket({}{}, {}, 4)", NUMBERS, ["", "::float8"], ["0, 100", "7, -0.5", "1, 1"]),
    ("{}({}::numeric(12,4))", ["scale", "trim_scale"], NUMBERS),
    ("age({}, {})", TIMES, TIMES),
    ("justify_{}(INTERVAL '{}')", ["hours", "days", "interval"], SPANS),
    ("make_interval({})", ["1", "1, -2, 3, 4, 5, 6, 7.5"]),
    ("make_time({})", ["0, 0, 0", "24, 0, 0", "24, 0, 1", "1, 60, 0", "1, 2, 60"]),
    ("sha{}('abc')", ["224", "256", "384", "512"]),
]


def answer(wire, expression):
    outcome = wire.execute(f"SELECT {expression}")
    return outcome.rows if outcome.sqlstate is None else outcome.sqlstate


def test_examples_give_their_results(db):
    page = (ROOT / "docs/functions.md").read_text(encoding="utf-8").replace("\\|", "|")
    examples = dict(EXAMPLE.findall(page))
    listed = {row[0] for row in db.execute("SELECT example FROM sys.functions")}
    assert listed == set(examples), 'run "make functions-page"'
    wire = Wire(db)
    answers = {sql: answer(wire, sql) for sql in examples}
    assert {sql: got for sql, got in answers.items() if got != [[examples[sql]]]} == {}


def test_functions_agree_with_postgres(db):
    expressions = [
        template.format(*values)
        for template, *choices in CASES
        for values in itertools.product(*choices)
    ]
    with postgres() as oracle:
        ours, theirs = Wire(db), Wire(oracle)
        answers = [(sql, answer(ours, sql), answer(theirs, sql)) for sql in expressions]
    differences = [f"{sql}: {got}, not {wanted}" for sql, got, wanted in answers if got != wanted]
    assert not differences, "\n".join(differences)
