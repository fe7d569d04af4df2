"""The CPU time of both engines on bids from Kafka, and Millrace's latency from Kafka to Kafka."""

import csv
import json
import os
import random
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median, quantiles

import confluent_kafka

import answers
from clusters import Broker
from flink_engine import Flink
from harness import TIMEOUT_S
from millrace_engine import Millrace
from workload import Events, Measurement, statements

QUERIES = {"q0": "q0 into Kafka", "q5": "q5 into a blackhole"}
_Q0_COLUMNS = "auction BIGINT, bidder BIGINT, price BIGINT, dateTime TIMESTAMP(3), extra VARCHAR"
_BROKER_JVM_FLAGS = "-Xmx1g -XX:+UseParallelGC"
_PROBES_PER_RUN = 100
_WARM_UP_PROBES = 20
_MAX_GAP_S = 0.2


class Bench:
    """A broker whose topic `bids` has a partition for each file of bids."""

    def __init__(self, broker: Broker, work_dir: Path, events: Events) -> None:
        self._broker = broker
        self._work_dir = work_dir
        self._events = events
        files = sorted((events.folder / "bid").iterdir())
        self._partitions = len(files)
        self._bids = broker.topic(len(files))
        for partition, path in enumerate(files):
            with path.open("rb") as lines:
                broker.produce(self._bids, map(bytes.rstrip, lines), partition=partition)

    def _schema(self, engine: str, output: str = "unused") -> list[str]:
        names = {"BROKER": self._broker.address, "BIDS": self._bids, "OUTPUT": output}
        return statements(engine, "kafka", self._events, **names)

    def _millrace(self, workers: int | None) -> Millrace:
        return Millrace(self._work_dir, self._events, workers, self._schema("millrace"))

    def measure_millrace(self, workers: int | None, query: str, runs: int) -> Measurement:
        millrace = self._millrace(workers)
        if query != "q0":
            return millrace.measure(query, runs)
        create, insert = statements("millrace", query, self._events)
        expected = {"state": "COMPLETED", "records_out": str(self._events.counts["bid"])}

        def run(topic: str) -> Measurement:
            sink = create.replace("'blackhole'", f"'kafka', 'topic' = '{topic}'")
            return millrace.time([sink], insert, expected)

        return self._into_kafka(run, 0, runs)

    def measure_flink(self, flink: Flink, query: str, runs: int) -> Measurement:
        if query != "q0":
            return flink.measure(query, runs, self._schema("flink"))
        (select,) = statements("flink", query, self._events)

        def run(topic: str) -> Measurement:
            flink.plan([*self._schema("flink", topic), f"INSERT INTO sink {select}"])
            return flink.time()

        return self._into_kafka(run, flink.warm_ups, runs)

    def _into_kafka(self, run: Callable[[str], Measurement], warm: int, runs: int) -> Measurement:
        """Each run writes a new topic. What the last one has committed is checked."""
        timed: list[Measurement] = []
        admin = self._broker.admin()
        for left in reversed(range(warm + runs)):
            topic = self._broker.topic(self._partitions)
            timed.append(run(topic))
            if left == 0:
                self._check_q0(topic)
            admin.delete_topics([topic])[topic].result()
        return Measurement.of_all(timed[warm:])

    def _check_q0(self, topic: str) -> None:
        path = self._work_dir / "answer.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = (json.loads(message.value()).values() for message in self._broker.scan(topic))
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
        answers.check("q0", self._events, _Q0_COLUMNS, path)
        path.unlink()

    def latency(self, workers: int | None, runs: int, seed: int) -> str:
        """Sends one record at a time through a query, with a random gap before each."""
        source, sink = self._broker.topic(), self._broker.topic()
        setup = [
            f"CREATE STREAM quiet (n BIGINT) WITH ('store' = 'kafka', 'topic' = '{source}')",
            f"CREATE STREAM echo WITH ('store' = 'kafka', 'topic' = '{sink}') AS "
            "SELECT n FROM quiet WITH ('starting.position' = 'earliest')",
        ]
        gaps, delays_ms = random.Random(seed), []
        producer = self._broker.producer({"linger.ms": 0})
        consumer = self._broker.consumer({"enable.partition.eof": False, "fetch.wait.max.ms": 500})
        consumer.assign([confluent_kafka.TopicPartition(sink, 0, 0)])
        with closing(consumer), self._millrace(workers).fresh_server(setup):
            for n in range(-_WARM_UP_PROBES, runs * _PROBES_PER_RUN):
                time.sleep(gaps.uniform(0, _MAX_GAP_S))
                start = time.perf_counter()
                producer.produce(source, json.dumps({"n": n}))
                echo = consumer.poll(TIMEOUT_S)
                if n >= 0:
                    delays_ms.append((time.perf_counter() - start) * 1000)
                if echo is None or echo.error() or json.loads(echo.value()) != {"n": n}:
                    raise SystemExit(f"record {n} did not come out next")
                producer.poll(0)
        p99 = quantiles(delays_ms, n=100, method="inclusive")[-1]
        return (
            f"From produce to committed output, over {len(delays_ms)} records on a quiet topic: "
            f"median {median(delays_ms):.0f} ms, p99 {p99:.0f} ms, most {max(delays_ms):.0f} ms"
        )


@contextmanager
def bench(work_dir: Path, events: Events) -> Iterator[Bench]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The broker would outlive us.
    os.environ.setdefault("KAFKA_JVM_FLAGS", _BROKER_JVM_FLAGS)
    with tempfile.TemporaryDirectory(dir=work_dir, prefix="kafka-") as folder:
        broker = Broker(Path(folder), "--set", "log.segment.delete.delay.ms=0")
        try:
            broker.start()
            yield Bench(broker, work_dir, events)
        finally:
            broker.stop()
