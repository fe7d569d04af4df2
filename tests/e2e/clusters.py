"""Kafka clusters for tests, with the clients that fill and read their topics."""

import ctypes
import json
import os
import signal
import subprocess
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import confluent_kafka
import confluent_kafka.admin

from harness import ROOT, TIMEOUT_S, wait_until


def unique(stem: str = "t") -> str:
    """A name for a topic, group or transaction that no other test has."""
    return f"{stem}_{uuid.uuid4().hex[:12]}"


def _bytes(value: object) -> bytes | None:
    if value is None or isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode()


class Cluster:
    address: str

    def topic(self, partitions: int = 1) -> str:
        """Creates a topic, and returns its name."""
        raise NotImplementedError

    def create_store(self, name: str = "k", extra: str = "") -> str:
        """The statement. `extra` is more properties, as SQL."""
        properties = ["'type' = KAFKA", f"'uris' = '{self.address}'", extra]
        return f"CREATE STORE {name} WITH ({', '.join(filter(None, properties))})"

    def producer(self, settings: dict[str, Any] | None = None) -> Any:
        return confluent_kafka.Producer(self._settings() | (settings or {}))

    def consumer(self, settings: dict[str, Any] | None = None) -> Any:
        """Reads committed records, and reports the ends of partitions. The caller closes it."""
        ours = {
            "group.id": unique("group"),
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 10,
        }
        return confluent_kafka.Consumer(self._settings() | ours | (settings or {}))

    def produce(self, topic: str, values: Iterable[object], **options: Any) -> None:
        """Writes each value: bytes and text as they are, None as a tombstone, others as JSON.
        The options are key, partition, timestamp and headers."""
        faults: list[object] = []
        producer = self.producer({"on_delivery": lambda fault, _: faults.append(fault)})
        producer.list_topics(topic, TIMEOUT_S)
        for value in values:
            while len(producer) >= 50_000:
                producer.poll(0.01)
            producer.produce(topic, _bytes(value), **options)
        assert producer.flush(TIMEOUT_S) == 0 and not any(faults), faults[-3:]

    def scan(self, topic: str) -> Iterator[Any]:
        """The committed messages that the topic has now, as they arrive."""
        consumer = self.consumer()
        try:
            unread = set(consumer.list_topics(topic, TIMEOUT_S).topics[topic].partitions)
            start = confluent_kafka.OFFSET_BEGINNING
            consumer.assign([confluent_kafka.TopicPartition(topic, n, start) for n in unread])
            while unread:
                message = consumer.poll(TIMEOUT_S)
                assert message is not None, f"partitions {unread} of {topic} did not end"
                if message.error() is None:
                    yield message
                elif message.error().code() == confluent_kafka.KafkaError._PARTITION_EOF:
                    unread.discard(message.partition())
                else:
                    raise confluent_kafka.KafkaException(message.error())
        finally:
            consumer.close()

    def consume(self, topic: str) -> list[Any]:
        """What `scan` gives, by partition and offset."""
        return sorted(self.scan(topic), key=lambda message: (message.partition(), message.offset()))

    def values(self, topic: str) -> list[Any]:
        """What `consume` gives, decoded from JSON; None for a tombstone."""
        return [json.loads(message.value() or "null") for message in self.consume(topic)]

    def _settings(self) -> dict[str, Any]:
        return {"bootstrap.servers": self.address, "socket.nagle.disable": True, "log_level": 2}


class MockCluster(Cluster):
    """librdkafka's, in this process. It has no admin calls and no real transactions, makes any
    topic that is asked about, and keeps only the last 5 MiB of a partition."""

    def __init__(self, brokers: int = 1) -> None:
        self._brokers = brokers
        self._library = ctypes.CDLL("librdkafka.so.1")
        for name in ("conf_new", "new", "mock_cluster_new"):
            getattr(self._library, f"rd_kafka_{name}").restype = ctypes.c_void_p
        self._library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        fault = ctypes.create_string_buffer(256), ctypes.c_size_t(256)
        conf = ctypes.c_void_p(self._library.rd_kafka_conf_new())
        self._library.rd_kafka_conf_set(conf, b"log_level", b"2", *fault)
        self._owner = ctypes.c_void_p(self._library.rd_kafka_new(0, conf, *fault))
        cluster = self._library.rd_kafka_mock_cluster_new(self._owner, brokers)
        self._cluster = ctypes.c_void_p(cluster)
        self.address = self.call("cluster_bootstraps").decode()

    def call(self, name: str, *arguments: object) -> Any:
        """Calls rd_kafka_mock_<name>() of rdkafka_mock.h on this cluster."""
        return getattr(self._library, f"rd_kafka_mock_{name}")(self._cluster, *arguments)

    def close(self) -> None:
        self.call("cluster_destroy")
        self._library.rd_kafka_destroy(self._owner)

    def topic(self, partitions: int = 1) -> str:
        name = unique()
        assert self.call("topic_create", name.encode(), partitions, self._brokers) == 0
        return name

    def stop(self) -> None:
        """The first broker drops all connections and takes no more. The records stay."""
        assert self.call("broker_set_down", 1) == 0

    def start(self) -> None:
        assert self.call("broker_set_up", 1) == 0


class Broker(Cluster):
    """A real Apache Kafka, run by contrib/kafka/broker. A restart keeps its data and ports."""

    def __init__(self, folder: Path, *flags: str) -> None:
        self.folder = folder
        self._flags = flags

    def start(self) -> None:
        self.address = self._run("start", *self._flags).split()[-1]

    def stop(self) -> None:
        self._run("stop")

    def kill(self) -> None:
        command_line = Path(f"/proc/{self._pid()}/cmdline")
        os.kill(self._pid(), signal.SIGKILL)

        def is_gone() -> bool:
            try:
                return not command_line.read_bytes()
            except OSError:
                return True

        wait_until(is_gone, "the broker to end")

    def restart(self, *, kill: bool = False) -> None:
        if kill:
            self.kill()
        else:
            self.stop()
        self.start()

    def pause(self) -> None:
        os.kill(self._pid(), signal.SIGSTOP)

    def resume(self) -> None:
        os.kill(self._pid(), signal.SIGCONT)

    def listener(self, name: str) -> str:
        """With --secure, the address for TLS, MTLS, SASL or SASLTLS."""
        return str(json.loads((self.folder / "addresses.json").read_text())[name])

    def admin(self) -> Any:
        """Keep it in a variable until its futures are done."""
        return confluent_kafka.admin.AdminClient(self._settings())

    def topic(self, partitions: int = 1, config: dict[str, str] | None = None) -> str:
        name = unique()
        self.create_topic(name, partitions, config)
        return name

    def create_topic(
        self, name: str, partitions: int = 1, config: dict[str, str] | None = None
    ) -> None:
        admin = self.admin()
        new = confluent_kafka.cimpl.NewTopic(name, partitions, 1, config=config or {})
        admin.create_topics([new], operation_timeout=TIMEOUT_S)[name].result()
        wait_until(lambda: self.partition_count(name) == partitions, "the new topic")

    def delete_topic(self, name: str) -> None:
        admin = self.admin()
        admin.delete_topics([name], operation_timeout=TIMEOUT_S)[name].result()
        wait_until(lambda: self.partition_count(name) == 0, "the topic to go")

    def partition_count(self, topic: str) -> int:
        """0 if there is no such topic. The broker learns of a change after its controller."""
        found = self.admin().list_topics(timeout=TIMEOUT_S).topics.get(topic)
        return len(found.partitions) if found else 0

    def _pid(self) -> int:
        return int((self.folder / "pid").read_text())

    def _run(self, action: str, *flags: str) -> str:
        command = [str(ROOT / "contrib/kafka/broker"), action, str(self.folder), *flags]
        return subprocess.check_output(command, text=True)
