"""The demo and the benchmarks' tools."""

import json
import re

import pexpect

from harness import PROGRAM, ROOT, TIMEOUT_S, clean_environment, run

DEMO = ROOT / "contrib/demo/run"
GENERATOR = PROGRAM.parent / "contrib/nexmark/generate"
PROMPT = r"> "


def assert_nothing_is_left(folder):
    assert list(folder.iterdir()) == []
    assert run("pgrep", "--full", f"serve --data-dir {folder}").stdout == ""


def test_demo_shows_a_view_filling_and_ends(tmp_path):
    demo = run(DEMO, PROGRAM, env=clean_environment() | {"TMPDIR": str(tmp_path)})
    assert demo.returncode == 0, demo.stderr
    looks = demo.stdout.split((ROOT / "contrib/demo/look.sql").read_text())[1:]
    totals = [sum(map(int, re.findall(r"/\S*\W+(\d+)", look))) for look in looks]
    assert totals[0] < totals[-1], demo.stdout
    assert_nothing_is_left(tmp_path)


def test_demo_on_a_terminal_ends_in_a_shell_that_survives_ctrl_c(tmp_path):
    folder = tmp_path / "demo"
    folder.mkdir()
    environment = clean_environment() | {"TMPDIR": str(folder), "HOME": str(tmp_path)}
    with pexpect.spawn(str(DEMO), [str(PROGRAM)], env=environment, timeout=TIMEOUT_S) as demo:
        demo.expect_exact("DESCRIBE QUERY per_page;")
        demo.expect(PROMPT)
        demo.sendline("SELECT 6 * 7070 FROM clicks;")
        demo.expect("42420")
        demo.sendintr()
        demo.expect(PROMPT)
        demo.sendline("SELECT 7 * 1111;")
        demo.expect("7777")
        demo.expect(PROMPT)
        demo.sendeof()
        demo.expect(pexpect.EOF)
    assert demo.exitstatus == 0
    assert_nothing_is_left(folder)


def generate(folder, seed):
    finished = run(GENERATOR, folder, "20000", "3", str(seed))
    assert finished.stdout == "person 400\nauction 1200\nbid 18400\n"
    return {str(path.relative_to(folder)): path.read_text() for path in folder.glob("*/*")}


def test_nexmark_events_follow_their_seed(tmp_path):
    first = generate(tmp_path, 1)
    assert generate(tmp_path, 2) != first
    assert generate(tmp_path, 1) == first


def test_nexmark_events_have_the_documented_shape(tmp_path):
    files = generate(tmp_path, 1)
    events = {name: list(map(json.loads, text.splitlines())) for name, text in files.items()}
    assert len(events) == 9
    for records in events.values():
        times = [record["dateTime"] for record in records]
        assert times == sorted(times)
        assert times[-1].startswith("2026-01-01 00:00:01.9")
    bids = events["bid/000.json"]
    assert 240 < len(files["bid/000.json"]) / len(bids) < 260
    assert 0.45 < sum(bid["auction"] % 100 == 0 for bid in bids) / len(bids) < 0.55
    assert 0.70 < sum(bid["bidder"] % 100 == 0 for bid in bids) / len(bids) < 0.80


def test_every_format_is_timed_and_gives_its_bids_back():
    finished = run(ROOT / "contrib/formats/run", "1200", PROGRAM.parent)
    assert finished.returncode == 0, finished.stderr
    assert len(re.findall(r"^\| [A-Z-]+( \| [\d.]+){4} \|$", finished.stdout, re.MULTILINE)) == 6


def test_the_soak_finds_every_answer_right(tmp_path):
    environment = clean_environment() | {"TMPDIR": str(tmp_path)}
    soak = run(ROOT / "contrib/soak/run", "--minutes=0.02", "--connections=10", env=environment)
    assert soak.returncode == 0, soak.stderr
    assert re.match(r"10 clients, [1-9]\d* kills, [1-9][\d,]* events", soak.stdout)
    assert_nothing_is_left(tmp_path)
