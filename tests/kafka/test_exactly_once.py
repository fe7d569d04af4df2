"""From Kafka through queries to Kafka, while servers and the broker are killed, paused and copied.

FAULT_SEED picks other moments, and FAULT_SCALE multiplies the number of faults."""

import itertools
import os
import random
import shutil
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psycopg
import pytest
from confluent_kafka import KafkaException, TopicPartition

from harness import TIMEOUT_S, await_state, describe_query, wait_until

SEED = int(os.environ.get("FAULT_SEED", "1"))
SCALE = int(os.environ.get("FAULT_SCALE", "1"))
GROUPS = 7
QUERIES = ["copied", "totals"]


class Pipeline:
    """Numbers go in. One query copies them; one counts and sums them by remainder. Each thousandth
    record is not JSON, and becomes a dead letter."""

    def __init__(self, kafka, server, extra=""):
        self.count = 0
        self.input, self.copied, self.totals = kafka.topic(3), Output(kafka), Output(kafka)
        self._producer = kafka.producer({"enable.idempotence": True, "linger.ms": 1})
        server.connect().execute(f"""
            {kafka.create_store("k", extra)};
            CREATE STREAM input (n BIGINT) WITH ('store' = 'k', 'topic' = '{self.input}',
                'source.deserialization.error.handling' = 'IGNORE_AND_LOG');
            CREATE STREAM copied WITH ('store' = 'k', 'topic' = '{self.copied.topic}',
                'key.columns' = 'n') AS SELECT n FROM input;
            CREATE CHANGELOG totals WITH ('store' = 'k', 'topic' = '{self.totals.topic}')
                AS SELECT n % {GROUPS} AS g, count(*) AS rows, sum(n) AS total FROM input GROUP BY 1
        """)

    def feed(self, count):
        for n in range(self.count, self.count + count):
            value = "{" if n % 1000 == 999 else f'{{"n":{n}}}'
            self._producer.produce(self.input, value, partition=n % 3)
        self.count += count
        self._producer.poll(0)

    @contextmanager
    def feeding(self):
        done = threading.Event()

        def run():
            while not done.wait(0.005):
                if len(self._producer) < 10_000:
                    self.feed(10)

        feeder = threading.Thread(target=run)
        feeder.start()
        try:
            yield
        finally:
            done.set()
            feeder.join()

    def drain(self, server):
        assert self._producer.flush(TIMEOUT_S) == 0
        db = server.connect()

        def flushes():
            with suppress(psycopg.errors.ObjectNotInPrerequisiteState):
                return db.execute("FLUSH")

        wait_until(flushes, "a FLUSH")
        assert [describe_query(db, query)["error"] for query in QUERIES] == [None, None]

    def check(self, server):
        self.drain(server)
        good = [n for n in range(self.count) if n % 1000 != 999]
        copies = Counter(value["n"] for value in self.copied.values())
        assert copies == Counter(good)

        totals = self.totals.values()
        for group in range(GROUPS):
            members = [n for n in good if n % GROUPS == group]
            history = [(it["rows"], int(it["total"])) for it in totals if it["g"] == group]
            counts = [rows for rows, _ in history]
            assert counts == sorted(set(counts)), "an update came twice, or out of order"
            assert history[-1] == (len(members), sum(members))

        letters = 'SELECT query_id, "partition", "offset" FROM sys.dead_letters'
        found = server.connect().execute(letters).fetchall()
        assert len(found) == len(set(found)) == len(QUERIES) * (self.count - len(good))


class Output:
    """Watches a topic of three partitions."""

    def __init__(self, kafka):
        self._kafka, self.topic = kafka, kafka.topic(3)
        self._committed = kafka.consumer()
        self._uncommitted = kafka.consumer({"isolation.level": "read_uncommitted"})

    def _ends(self, consumer):
        partitions = [TopicPartition(self.topic, n) for n in range(3)]
        return [consumer.get_watermark_offsets(it, TIMEOUT_S)[1] for it in partitions]

    def has_open_transaction(self):
        return self._ends(self._uncommitted) != self._ends(self._committed)

    def wait_for_more(self):
        def committed():
            with suppress(KafkaException):  # The broker has just restarted.
                return self._ends(self._committed)

        before = wait_until(committed, "the broker")
        wait_until(lambda: (committed() or before) > before, "output")

    def values(self):
        def is_settled():
            with suppress(KafkaException):  # The broker has just restarted.
                return not self.has_open_transaction()

        wait_until(is_settled, "transactions to end")
        return self._kafka.values(self.topic)


@contextmanager
def paused(server):
    server.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@contextmanager
def paused_in_transaction(server, output):
    chance = random.Random(SEED)
    output.wait_for_more()
    for _ in range(2000):
        time.sleep(chance.uniform(0, 0.02))
        with paused(server):
            # A commit that was already on its way gets time to land.
            if all(output.has_open_transaction() for _ in range(10)):
                yield
                return
    raise AssertionError("the server was never caught in a transaction")


def copy_of(server, make_server):
    """The server is paused or stopped."""
    copy = make_server(start=False)
    shutil.copytree(server.data_dir, copy.data_dir)
    return copy


def claims(kafka, markers):
    return sum(marker["claim"] for marker in kafka.values(markers))


def start_and_claim(server, kafka, markers):
    before = claims(kafka, markers)
    server.start()
    wait_until(lambda: claims(kafka, markers) > before, "a claim")


def error_of(server, query):
    return await_state(server.connect(), query, "ERRORED")


def follow_hint(server, error):
    db = server.connect()
    db.execute(error[error.index("UPDATE STORE") : error.index(", and then RESTART QUERY")])
    for query in QUERIES:
        if describe_query(db, query)["state"] == "ERRORED":
            db.execute(f"RESTART QUERY {query}")


def test_random_kills_of_the_server(server, kafka):
    chance = random.Random(SEED)
    pipeline = Pipeline(kafka, server)
    with pipeline.feeding():
        for kill in range(32 * SCALE):
            if kill % 4 != 3:  # The others strike while it recovers.
                pipeline.copied.wait_for_more()
            time.sleep(chance.uniform(0, 0.2))
            server.restart("--workers", str(chance.randint(1, 3)), kill=True)
    pipeline.check(server)


def test_restarts_of_the_broker(server, own_kafka):
    pipeline = Pipeline(own_kafka, server)
    with pipeline.feeding():
        for restart in range(2 * SCALE):
            pipeline.copied.wait_for_more()
            own_kafka.restart(kill=restart % 2 == 1)
        pipeline.copied.wait_for_more()
    pipeline.check(server)


def test_a_pause_longer_than_the_transaction_timeout(server, kafka):
    pipeline = Pipeline(kafka, server, "'kafka.transaction.timeout.ms' = 2000")
    with pipeline.feeding():
        for _ in range(2 * SCALE):
            with paused_in_transaction(server, pipeline.copied):
                wait_until(lambda: not pipeline.copied.has_open_transaction(), "an abort")
    pipeline.check(server)


def test_being_fenced_at_random_by_one_who_writes_nothing(server, kafka):
    chance = random.Random(SEED)
    pipeline = Pipeline(kafka, server, f"'marker.topic' = '{(markers := kafka.topic())}'")
    with pipeline.feeding():
        pipeline.copied.wait_for_more()
        settings = {"transactional.id": kafka.consume(markers)[0].key().decode(), "log_level": 0}
        for _ in range(6 * SCALE):
            time.sleep(chance.uniform(0, 0.5))
            with suppress(KafkaException):  # The server has fenced it in turn.
                kafka.producer(settings).init_transactions(TIMEOUT_S)
    pipeline.check(server)


def test_a_current_copy_takes_over_from_a_server_that_hangs(server, make_server, kafka):
    pipeline = Pipeline(kafka, server, f"'marker.topic' = '{(markers := kafka.topic())}'")
    with pipeline.feeding():
        for _ in range(2 * SCALE):
            with paused_in_transaction(server, pipeline.copied):
                successor = copy_of(server, make_server)
                start_and_claim(successor, kafka, markers)
            for query in QUERIES:
                assert "another server has taken over" in error_of(server, query)
            server.stop()
            server = successor
    pipeline.check(server)


def test_a_current_copy_takes_over_from_a_quiet_server_as_it_starts(server, make_server, kafka):
    pipeline = Pipeline(kafka, server, f"'marker.topic' = '{(markers := kafka.topic())}'")
    pipeline.feed(2000)
    pipeline.drain(server)
    server.stop()
    successor = copy_of(server, make_server)

    start_and_claim(server, kafka, markers)
    start_and_claim(successor, kafka, markers)
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="has taken over"):
        server.connect().execute("INSERT INTO copied VALUES (-1)")
    pipeline.feed(2000)
    assert "another server has taken over" in error_of(server, "copied")
    pipeline.check(successor)


def test_a_stale_copy_disturbs_no_one(server, make_server, kafka):
    pipeline = Pipeline(kafka, server, f"'marker.topic' = '{(markers := kafka.topic())}'")
    with pipeline.feeding():
        pipeline.copied.wait_for_more()
        with paused(server):
            stale = copy_of(server, make_server)
        for _ in range(3):
            pipeline.copied.wait_for_more()

        stale.start()
        db = stale.connect()
        db.execute("INSERT INTO copied WITH ('query.name' = 'new') SELECT n FROM input")
        for query in [*QUERIES, "new"]:
            assert "stale copy" in error_of(stale, query)
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="stale copy"):
            db.execute("INSERT INTO copied VALUES (-1)")
        db.execute("RESTART QUERY copied")
        assert "stale copy" in error_of(stale, "copied")
    pipeline.check(server)
    # A server that had been fenced would have had to claim the store again.
    assert claims(kafka, markers) == 1


def check_nothing_is_missing(pipeline, server):
    pipeline.drain(server)
    copies = {value["n"] for value in pipeline.copied.values()}
    assert copies == {n for n in range(pipeline.count) if n % 1000 != 999}


def test_an_operator_may_go_on_from_a_backup_and_then_take_that_back(server, make_server, kafka):
    pipeline = Pipeline(kafka, server)
    pipeline.feed(100)
    pipeline.drain(server)
    with paused(server):
        backup = copy_of(server, make_server)
    pipeline.feed(100)
    pipeline.drain(server)

    backup.start()
    for heir in (backup, server):
        error_of(heir, "totals")
        follow_hint(heir, error_of(heir, "copied"))
        pipeline.drain(heir)
        pipeline.feed(100)
        check_nothing_is_missing(pipeline, heir)
    pipeline.feed(100)
    assert "another server has taken over" in error_of(backup, "copied")


def test_a_copy_whose_checkpoints_are_older_than_its_ledger_is_stale(server, make_server, kafka):
    pipeline = Pipeline(kafka, server)
    pipeline.feed(100)
    pipeline.drain(server)
    with paused(server):
        torn = copy_of(server, make_server)
    pipeline.feed(100)
    pipeline.drain(server)
    server.stop()
    shutil.copytree(server.data_dir / "kafka", torn.data_dir / "kafka", dirs_exist_ok=True)

    torn.start()
    assert "later results" in error_of(torn, "totals")
    assert len(pipeline.copied.values()) == 200
    follow_hint(torn, error_of(torn, "copied"))
    pipeline.feed(100)
    check_nothing_is_missing(pipeline, torn)


def test_the_loss_of_the_markers_is_not_guessed_past(server, kafka):
    pipeline = Pipeline(kafka, server)
    pipeline.feed(100)
    pipeline.drain(server)
    server.connect().execute(f"UPDATE STORE k WITH ('marker.topic' = '{kafka.topic()}')")
    pipeline.feed(100)
    assert "marker of its last transaction is gone" in error_of(server, "totals")
    follow_hint(server, error_of(server, "copied"))
    pipeline.check(server)


def test_a_client_is_told_the_truth_when_the_broker_dies(server, own_kafka):
    output, outcomes, done = Output(own_kafka), {}, threading.Event()
    topic = output.topic
    server.connect().execute(own_kafka.create_store("k"))
    server.connect().execute(f"CREATE STREAM {topic} (n BIGINT) WITH ('store' = 'k')")
    numbers = itertools.count()

    def insert():
        db = server.connect()
        while not done.is_set():
            n = next(numbers)
            try:
                db.execute(f"INSERT INTO {topic} VALUES ({n}), ({n})")
                outcomes[n] = {2}
            except psycopg.errors.TransactionResolutionUnknown:
                outcomes[n] = {0, 2}
            except psycopg.errors.ConnectionFailure:
                outcomes[n] = {0}

    def wait_for_successes():
        before = list(outcomes.values()).count({2})
        wait_until(lambda: list(outcomes.values()).count({2}) > before + 20, "writes")

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(insert) for _ in range(4)]
        try:
            for _ in range(SCALE):
                wait_for_successes()
                own_kafka.restart(kill=True)
            wait_for_successes()
        finally:
            done.set()
    assert [client.exception() for client in clients] == [None] * 4
    found = Counter(value["n"] for value in output.values())
    assert [n for n, allowed in outcomes.items() if found[n] not in allowed] == []
