"""Confluent's Avro serializers as a program, as they are newer than Debian's Python packages.

Unpickles a job from the file that it is given, and pickles the results into the same file.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

from confluent_kafka import schema_registry, serialization
from confluent_kafka.schema_registry import avro


def main(job: dict[str, Any]) -> Any:
    client = schema_registry.SchemaRegistryClient({"url": job["registry"]})
    context = serialization.SerializationContext(job["topic"], job["half"], [])
    if "read" in job:
        return [avro.AvroDeserializer(client)(message, context) for message in job["read"]]
    in_header = {"schema.id.serializer": schema_registry.header_schema_id_serializer}
    conf = in_header if job.get("in_header") else {}
    return avro.AvroSerializer(client, job["schema"], conf=conf)(
        job["write"], context
    ), context.headers


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_bytes(pickle.dumps(main(pickle.loads(path.read_bytes()))))
