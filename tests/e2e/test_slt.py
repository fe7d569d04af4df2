"""The regress runner must notice a wrong answer."""

import pytest

import slt

UUID = "0b8f2c1e-52aa-4c3e-9d41-7f6e5d4c3b2a"


@pytest.mark.parametrize(
    ("expected", "actual", "in_order", "in_any_order"),
    [
        (["a | 1", "b\t2"], ["a\t1", "b\t2"], True, True),
        (["a | 1", "b | 2"], ["b\t2", "a\t1"], False, True),
        (["a", "a", "b"], ["a", "b", "b"], False, False),
        (["a"], ["a", "a"], False, False),
        (["a.c"], ["abc"], False, False),
        (["<any>"], ["a\tb"], False, False),
        (["<any> | 1", "a | 1"], ["a\t1", "b\t1"], False, True),
        (["<uuid> | <int> | at <timestamp>"], [f"{UUID}\t-3\tat 2026-01-01 10:00:00"], True, True),
        (["<int>"], ["1.5"], False, False),
    ],
)
def test_lines_match(expected, actual, in_order, in_any_order):
    assert slt.lines_match(expected, actual, ordered=True) == in_order
    assert slt.lines_match(expected, actual, ordered=False) == in_any_order


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("query\nSELECT 1\n----\n2", r"-2\n\+1"),
        ("query\nSELECT 1", r"\+1"),
        ("query II\nSELECT 1\n----\n1", "has 1 columns"),
        ("query colnames\nSELECT 1 AS a\n----\nb\n1", r"-b\n\+a"),
        ("query sorted\nSELECT 1\n----\n1", "unknown query options"),
        ("statement ok\nSELECT 1 / 0", "failed with 22012"),
        ("statement count 2\nSELECT 1", "the tag is 'SELECT 1'"),
        ("statement error 22012\nSELECT 1", "succeeded"),
        ("statement error 22003\nSELECT 1 / 0", "but failed with 22012"),
        ("statement error 22012 overflow\nSELECT 1 / 0", "but failed with 22012"),
        ("statement ok\nSELECT 1\n\nnotice hello", "no notice says"),
        ("skipif default\nrestart\nstatment ok", "unknown directive"),
    ],
)
def test_a_wrong_record_fails(server, tmp_path, source, complaint):
    path = tmp_path / "wrong.slt"
    path.write_text(source)
    with pytest.raises(slt.MismatchError, match=complaint):
        slt.Runner(server, "default").run_file(path)
