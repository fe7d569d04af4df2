"""Avro records and files, made and read by Apache's own library."""

import io
import json
import struct
import warnings
from pathlib import Path
from typing import Any

import avro.datafile
import avro.io
import avro.schema

from registry import Registry


def record(name: str, /, **fields: Any) -> dict[str, Any]:
    """A field is a type, or a pair of a type and the field's other attributes."""
    pairs = {key: kind if isinstance(kind, tuple) else (kind, {}) for key, kind in fields.items()}
    listed = [{"name": key, "type": kind} | more for key, (kind, more) in pairs.items()]
    return {"type": "record", "name": name, "fields": listed}


def logical(kind: str, name: str, /, **more: Any) -> dict[str, Any]:
    return {"type": kind, "logicalType": name} | more


def _parse(schema: Any) -> Any:
    with warnings.catch_warnings():  # It does not know every logical type.
        warnings.simplefilter("ignore")
        return avro.schema.parse(schema if isinstance(schema, str) else json.dumps(schema))


def encode(schema: Any, value: Any) -> bytes:
    out = io.BytesIO()
    avro.io.DatumWriter(_parse(schema)).write(value, avro.io.BinaryEncoder(out))
    return out.getvalue()


def decode(schema: Any, payload: bytes) -> Any:
    source = io.BytesIO(payload)
    value = avro.io.DatumReader(_parse(schema)).read(avro.io.BinaryDecoder(source))
    assert not source.read()
    return value


def frame(schema_id: int, payload: bytes) -> bytes:
    return struct.pack(">bi", 0, schema_id) + payload


def framed(registry: Registry, subject: str, schema: Any, value: Any) -> bytes:
    """Registers the schema, as a serializer would."""
    return frame(registry.register(subject, schema), encode(schema, value))


def unframed(registry: Registry, message: bytes) -> Any:
    magic, schema_id = struct.unpack_from(">bi", message)
    assert magic == 0
    return decode(registry.schemas[schema_id - 1]["schema"], message[5:])


def write_file(path: Path, schema: Any, values: list[Any], codec: str = "null") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with avro.datafile.DataFileWriter(
        path.open("wb"), avro.io.DatumWriter(), _parse(schema), codec
    ) as writer:
        for value in values:
            writer.append(value)


def read_file(path: Path) -> list[Any]:
    with avro.datafile.DataFileReader(path.open("rb"), avro.io.DatumReader()) as reader:
        return list(reader)
