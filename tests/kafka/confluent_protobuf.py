"""Confluent's Protobuf serializers as a program, as they are newer than Debian's Python packages.

Reads a job as JSON, and prints its records: in hexadecimal if it wrote them, else as objects.
"""

import json
import sys
from typing import Any

from confluent_kafka import schema_registry, serialization
from confluent_kafka.schema_registry import protobuf
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory


def message_class(descriptor_set: bytes, name: str) -> Any:
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def main(job: dict[str, Any]) -> list[Any]:
    kind = message_class(bytes.fromhex(job["descriptors"]), job["message"])
    client = schema_registry.SchemaRegistryClient({"url": job["registry"]})
    headers: list[Any] = []
    context = serialization.SerializationContext(job["topic"], job["half"], headers)
    if "read" in job:
        read = protobuf.ProtobufDeserializer(kind, {}, client)
        messages = [read(bytes.fromhex(record), context) for record in job["read"]]
        return [json_format.MessageToDict(m, preserving_proto_field_name=True) for m in messages]
    in_header = {"schema.id.serializer": schema_registry.header_schema_id_serializer}
    write = protobuf.ProtobufSerializer(kind, client, in_header if job.get("in_header") else {})
    records = [write(json_format.ParseDict(row, kind()), context).hex() for row in job["write"]]
    return [records, {name: value.hex() for name, value in headers}]


if __name__ == "__main__":
    json.dump(main(json.load(sys.stdin)), sys.stdout)
