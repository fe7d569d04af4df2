"""A small Confluent Schema Registry on loopback: the calls that serializers and Millrace make.

It judges no compatibility, and keeps each schema as it was given.
"""

import base64
import json
import re
import ssl
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from protos import Proto

Json = dict[str, Any]
Answer = tuple[int, Any]


def refusal(code: int, message: str) -> Answer:
    return int(str(code)[:3]), {"error_code": code, "message": message}


def guid_of(schema_id: int) -> uuid.UUID:
    return uuid.uuid5(uuid.NAMESPACE_OID, str(schema_id))


class Registry:
    """Serves at `url` within a `with` block.

    `requests` lists what it was asked. While `override` is set, that is its every answer, and
    while `open` is clear, it holds its answers back.
    """

    def __init__(self, login: str | None = None, tls: ssl.SSLContext | None = None) -> None:
        self.login = login  # "user:password"
        self.schemas: list[Json] = []  # Ids count from 1.
        self.subjects: dict[str, list[int]] = {}
        self.requests: list[str] = []
        self.override: Answer | None = None
        self.open = threading.Event()
        self.open.set()
        self._lock = threading.RLock()
        self._server = _Server(self)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> "Registry":
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.open.set()
        self._server.shutdown()
        self._server.server_close()

    def register(self, subject: str, schema: Any, **more: Any) -> int:
        """Takes text, or an Avro schema as Python values, and `schemaType` and `references`."""
        text = schema if isinstance(schema, str) else json.dumps(schema)
        entry = _entry({"schema": text} | more)
        with self._lock:
            if entry not in self.schemas:
                self.schemas.append(entry)
            schema_id = self.schemas.index(entry) + 1
            if schema_id not in self.subjects.setdefault(subject, []):
                self.subjects[subject].append(schema_id)
            return schema_id

    def latest(self, subject: str) -> str:
        return str(self.schemas[self.subjects[subject][-1] - 1]["schema"])

    def answer(self, method: str, target: str, authorization: str | None, body: Json) -> Answer:
        self.requests.append(f"{method} {target}")
        self.open.wait()
        if self.override:
            return self.override
        if (
            self.login
            and authorization != f"Basic {base64.b64encode(self.login.encode()).decode()}"
        ):
            return refusal(401, "Unauthorized")
        parts = urlsplit(target)
        with self._lock:
            status, found = self._route(method, [*map(unquote, parts.path.split("/")[1:])], body)
        if parse_qs(parts.query).get("format") == ["serialized"] and "schema" in found:
            found = found | {"schema": self._serialized(found)}
        return status, found

    def _serialized(self, entry: Json) -> str:
        """A Protobuf schema as a FileDescriptorProto in base64."""
        text = str(entry["schema"])
        if entry.get("schemaType") != "PROTOBUF" or "{" not in text:
            return text
        return base64.b64encode(Proto(text, self._imports(entry)).file_descriptor).decode()

    def _imports(self, entry: Json) -> dict[str, str]:
        found: dict[str, str] = {}
        for reference in entry.get("references", []):
            other = self.schemas[self.subjects[reference["subject"]][reference["version"] - 1] - 1]
            found |= self._imports(other) | {reference["name"]: other["schema"]}
        return found

    def _route(self, method: str, path: list[str], body: Json) -> Answer:
        match method, path:
            case "GET", ["schemas", "types"]:
                return 200, ["AVRO", "JSON", "PROTOBUF"]
            case "GET", ["schemas", "ids" | "guids", name]:
                return self._by_id(name)
            case "GET", ["subjects"]:
                return 200, list(self.subjects)
            case "POST", ["subjects", subject, "versions"]:
                return 200, self._version(subject, self.register(subject, **body))
            case _, ["subjects", subject, *rest]:
                return self._in_subject(method, subject, rest, body)
        return refusal(404, "HTTP 404 Not Found")

    def _by_id(self, name: str) -> Answer:
        for schema_id, entry in enumerate(self.schemas, 1):
            if name in (str(schema_id), str(guid_of(schema_id))):
                return 200, entry
        return refusal(40403, f"Schema {name} not found")

    def _in_subject(self, method: str, subject: str, rest: list[str], body: Json) -> Answer:
        if not (ids := self.subjects.get(subject)):
            return refusal(40401, f"Subject '{subject}' not found.")
        match method, rest:
            case "GET", ["versions"]:
                return 200, list(range(1, len(ids) + 1))
            case "GET", ["versions", "latest" | "-1"]:
                return 200, self._version(subject, ids[-1])
            case "GET", ["versions", n] if re.fullmatch(r"[1-9]\d*", n) and int(n) <= len(ids):
                return 200, self._version(subject, ids[int(n) - 1])
            case "POST", []:
                for schema_id in ids:
                    if self.schemas[schema_id - 1] == _entry(body):
                        return 200, self._version(subject, schema_id)
                return refusal(40403, "Schema not found")
        return refusal(40402, "Version not found.")

    def _version(self, subject: str, schema_id: int) -> Json:
        return self.schemas[schema_id - 1] | {
            "subject": subject,
            "version": self.subjects[subject].index(schema_id) + 1,
            "id": schema_id,
            "guid": str(guid_of(schema_id)),
        }


def _entry(body: Json) -> Json:
    """What identifies a schema. As in the real registry, Avro goes without saying."""
    kept = ("schema", "schemaType", "references")
    return {name: body[name] for name in kept if body.get(name) not in (None, [], "AVRO")}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # A connection past it is tried again only after seconds.

    def __init__(self, registry: Registry) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.registry = registry

    def handle_error(self, *_: object) -> None:
        """A client may hang up at any time."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        registry = self.server.registry
        status, found = registry.answer(
            self.command, self.path, self.headers["Authorization"], body
        )
        text = json.dumps(found).encode()
        self.send_response(status)
        if 300 <= status < 400:
            self.send_header("Location", f"{registry.url}/moved")
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, *_: object) -> None:
        pass
