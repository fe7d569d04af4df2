"""Power losses, failing calls and a full disk: nothing acknowledged is lost or doubled.

A run is journalled, and then the disks that a power loss could have left along it are made and
served. A sample of the crash points and failing calls is tried; with MILLRACE_THOROUGH=1, all.
"""

import contextlib
import itertools
import os
import random

import psycopg
import pytest

from fault_workload import LATEST_KEYS, SEED, fresh_workload, insertion, owed
from faulty_disk import Call, Kind
from harness import ServerError, await_state, describe_query, wait_until
from power_loss import Disk, keep_inodes, materialise

THOROUGH = "MILLRACE_THOROUGH" in os.environ
PARTS = 4 if THOROUGH else 1  # Of the run, so that they can be tried side by side.


@pytest.fixture
def work():
    with fresh_workload() as workload:
        yield workload


def images_at(moments, disk, changes, shares):
    """With each share of the unsynced changes kept; but not the same image twice running."""
    chance, last = random.Random(SEED), {}
    for change in changes:
        disk.apply(change)
        for kept in shares if change.end in moments else ():
            image = disk.image(chance, kept)
            if image not in last.values():
                yield change, kept, image
            last[kept] = image


def recover(work, image, certain, free):
    materialise(image, work.disk.root)
    work.disk.forget()
    work.start()
    work.look()
    assert work.present - free == certain, f"differs in {(work.present - free) ^ certain}"
    work.complete_schema()
    work.insert()  # Its output must not be taken for some that was written before.
    work.check()
    work.db.close()
    work.server.kill()


def lose_power(work, disk, moments, shares, sample):
    """Ends the run. `disk` is as it began."""
    work.server.kill()
    keep_inodes(work.disk.root)
    changes, attempts, work.attempts = list(work.disk.changes()), work.attempts, []
    if not THOROUGH:
        moments = work.chance.sample(moments, min(sample, len(moments)))
    count = 0
    for change, kept, image in images_at(set(moments), disk, changes, shares):
        count += 1
        try:
            recover(work, image, *owed(attempts, change.end))
        except (AssertionError, psycopg.Error) as error:
            recent = [c._replace(data=c.data[-32:]) for c in changes if c.end <= change.end][-12:]
            error.add_note(f"with {kept:.0%} kept, after {recent}\n{work.server.log()}")
            raise
    print(f"{count} crash points")
    assert count > 0


def has_made(work, suffix):
    changes = work.disk.changes()
    return any(c.kind in (Kind.CREATE, Kind.RENAME) and suffix in c.data for c in changes)


@pytest.mark.parametrize("part", range(PARTS))
def test_power_loss_at_any_point(work, part):
    disk = Disk(work.disk.root)
    work.start()
    work.complete_schema()
    work.number = 0
    for _ in range(11):
        work.insert()
        work.db.execute("FLUSH")
    steps = [work.insert] * 24 + [work.create_copy] * 3 + [work.drop_copy] * 2 + [work.check] * 8
    steps += [work.server.stop, work.server.kill, work.server.kill]
    work.chance.shuffle(steps)
    for step in steps:
        step()
        if work.server.process is None:
            work.start()
    wait_until(lambda: work.settle() or has_made(work, b".draft\0"), "the log's compaction")
    bulky = describe_query(work.db, "bulky")["id"]
    assert has_made(work, f"{bulky}.1".encode()), "no state was compacted"
    work.insert()
    work.check()
    ends = [change.end for change in work.disk.changes()]
    moments = ends[len(ends) * part // PARTS : len(ends) * (part + 1) // PARTS]
    lose_power(work, disk, moments, (0, 0.5, 1), sample=15)


def insert(work):
    work.insert()


def define(work):
    work.create_copy()
    work.insert()
    work.settle()
    work.drop_copy()


def start_again(work):
    try:
        work.start()
    except ServerError as error:
        assert "ended with status 1 " in str(error) and str(work.disk.root) in str(error)
        work.start()


def kill(work):
    work.server.kill()
    start_again(work)


def stop(work):
    process, work.server.process = work.server.process, None
    process.terminate()
    assert process.wait() in (0, 1)
    start_again(work)


def compact(work):
    """Fills a segment of the changelog's topic with the same row, and lets its upkeep run."""
    (batch,) = work.batches()
    rows = ", ".join([f"({batch % LATEST_KEYS}, {batch})"] * 40)
    work.attempt("latest", True, f"INSERT INTO latest VALUES {rows}")
    for _ in range(4):
        work.settle()


def fail_each(call, numbers, work, step):
    """Repeats the step with its Nth such call failing, until it makes fewer than N. Gives the
    moments at which each failure might have left something that is not durable."""
    controls = work.disk.controls
    controls.counted = call
    for number in numbers:
        earlier = len(work.attempts)
        controls.countdown = number
        step(work)
        work.settle()
        if controls.countdown > 0:
            break
        work.settle()
        work.check()
        attempts = work.attempts[earlier:]
        refusals = [attempt.answered for attempt in attempts if not attempt.succeeded]
        drops = [attempt.sent for attempt in attempts if not attempt.exists]
        yield [*refusals, *drops, work.disk.now()]
    controls.countdown = 0


def begin(work):
    disk = Disk(work.disk.root)
    work.start()
    work.complete_schema()
    work.insert()
    work.check()
    return disk


def test_a_failed_sync_of_the_catalog_or_of_a_new_topic_leaves_nothing_in_doubt(work):
    disk = begin(work)
    moments = list(itertools.chain(*fail_each(Call.SYNC, range(1, 6), work, define)))
    lose_power(work, disk, moments, (0, 1), sample=len(moments))


def test_a_start_writes_again_what_an_earlier_one_failed_to_sync(work):
    disk = begin(work)
    work.server.kill()
    work.disk.controls.counted = Call.SYNC
    for work.disk.controls.countdown in range(1, 30):
        with contextlib.suppress(ServerError):
            work.start()
            work.server.kill()
        if "checkpoints/commits" in work.server.log():
            break
    assert "could not sync" in work.server.log()
    work.start()
    work.insert()
    work.settle()
    lose_power(work, disk, [work.disk.now()], [0], sample=1)


@pytest.mark.parametrize("step", [insert, define, kill, stop, compact])
def test_any_call_may_fail(work, step):
    disk, failures = begin(work), []
    for call in reversed(Call):
        numbers = itertools.count(1) if THOROUGH else [work.chance.randint(1, 8)]
        failures += fail_each(call, numbers, work, step)
    print(f"{len(failures)} failing calls")
    assert step is not compact or not THOROUGH or has_made(work, b".draft\0")
    lose_power(work, disk, list(itertools.chain(*failures)), (0, 1), sample=1)


def test_a_full_disk_gives_errors_and_then_recovery_without_a_restart(work):
    begin(work)
    db = work.db
    db.execute("STOP QUERY copied")
    work.insert()
    db.execute("CREATE STREAM outside (n BIGINT) WITH ('store' = 'files')")
    db.execute("CREATE MATERIALIZED VIEW from_outside AS SELECT count(*) FROM outside; FLUSH")

    work.disk.controls.is_full = True
    for statement in (insertion(99), "CREATE STREAM s (n INT)", "INSERT INTO outside VALUES (1)"):
        with pytest.raises(psycopg.errors.DiskFull):
            db.execute(statement)
        db.rollback()
    work.server.write_file("outside/a.jsonl", '{"n": 1}\n')
    await_state(db, "from_outside", "RESTARTING", "No space left on device")
    assert db.execute("SELECT * FROM counted EMIT SNAPSHOT").rowcount == 2

    work.disk.controls.is_full = False
    db.execute("START QUERY copied")
    work.insert()
    work.settle()
    work.check()
    assert db.execute("SELECT * FROM from_outside").fetchall() == [(1,)]
    assert describe_query(db, "from_outside")["state"] == "RUNNING"
    work.server.kill()
    work.start()
    work.check()
