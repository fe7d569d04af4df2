"""The official Protobuf tools: protoc, and Python's message classes."""

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    message_factory,
)

# What a registry has built in, and protoc has not.
COMMON_TYPES = {
    "google/type/date.proto": """syntax = "proto3"; package google.type;
        message Date { int32 year = 1; int32 month = 2; int32 day = 3; }""",
    "google/type/timeofday.proto": """syntax = "proto3"; package google.type;
        message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3;
                            int32 nanos = 4; }""",
    "confluent/type/decimal.proto": """syntax = "proto3"; package confluent.type;
        message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }""",
}


class Proto:
    """A compiled .proto file. `imports` holds the text of the others that it needs, by name."""

    def __init__(self, text: str, imports: dict[str, str] | None = None) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, source in (COMMON_TYPES | (imports or {}) | {"main.proto": text}).items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_text(source, encoding="utf-8")
            command = ["protoc", "--include_imports", "--descriptor_set_out=set", "main.proto"]
            subprocess.run(command, cwd=folder, check=True)
            self.descriptor_set = Path(folder, "set").read_bytes()
        self._pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString(self.descriptor_set).file:
            self._pool.Add(file)
            self.file_descriptor: bytes = file.SerializeToString()  # Ours is the last.
        self._factory: Any = message_factory.MessageFactory(self._pool)

    def __getitem__(self, message: str) -> Any:
        return self._factory.GetPrototype(self._pool.FindMessageTypeByName(message))


def delimited(payloads: Iterable[bytes]) -> bytes:
    """Each after its length, as a varint."""
    file = bytearray()
    for payload in payloads:
        length = len(payload)
        while length >= 0x80:
            file.append(length & 0x7F | 0x80)
            length >>= 7
        file += bytes([length]) + payload
    return bytes(file)


def undelimited(file: bytes) -> list[bytes]:
    payloads, at = [], 0
    while at < len(file):
        start = next(i for i in range(at, len(file)) if file[i] < 0x80) + 1
        length = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(file[at:start]))
        at = start + length
        payloads.append(file[start:at])
    return payloads
