"""A client of the HTTP API. It holds every answer to what docs/openapi.json says of it."""

import base64
import http.client
import json
import re
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import jsonschema  # type: ignore[import-untyped, unused-ignore]

from harness import PASSWORD, ROOT, TIMEOUT_S, Server

JSON = "application/json"
JSON_LINES = "application/x-ndjson"
OPENAPI = json.loads((ROOT / "docs/openapi.json").read_text())

Headers = dict[str, str]


def basic(user: str = "admin", password: str = PASSWORD) -> Headers:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


def _operation(method: str, path: str) -> Any:
    for template, operations in OPENAPI["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), urlsplit(path).path):
            return operations.get(method.lower())
    return None


@cache
def _validator(schema: str) -> Any:
    whole = json.loads(schema) | {"components": OPENAPI["components"]}
    return jsonschema.Draft202012Validator(whole)


def _validate(schema: object, value: object) -> None:
    _validator(json.dumps(schema)).validate(value)


@dataclass(frozen=True)
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self) -> Any:
        return json.loads(self.text)

    def lines(self) -> list[Any]:
        return [json.loads(line) for line in self.text.split("\n")[:-1]]

    def rows(self) -> list[Any]:
        assert self.lines()[-1] == {"type": "end"}, self.text
        return [line for line in self.lines() if isinstance(line, list)]

    def error(self) -> tuple[int, str]:
        """The status, and the SQLSTATE."""
        return self.status, self.lines()[-1]["code"]

    def message(self) -> str:
        return str(self.lines()[-1]["message"])

    def check_against(self, operation: Any) -> None:
        responses = operation["responses"]
        assert str(self.status) in responses or self.status >= 400, self
        response = responses.get(str(self.status), responses["default"])
        if "$ref" in response:
            response = OPENAPI["components"]["responses"][response["$ref"].rpartition("/")[2]]
        if "content" not in response:
            assert self.text == ""
            return
        kind = self.headers.get_content_type()
        values = (
            self.lines() if kind == JSON_LINES else [self.json() if kind == JSON else self.text]
        )
        for value in values[:20] + values[20:][-2:]:
            _validate(response["content"][kind]["schema"], value)


class Api:
    """Each request has a connection of its own, and these headers unless it gives others."""

    def __init__(self, server: Server, headers: Headers | None = None) -> None:
        self.server = server
        self.headers = basic() if headers is None else headers

    def using(self, headers: Headers) -> "Api":
        return Api(self.server, headers)

    def connect(self) -> http.client.HTTPConnection:
        url = urlsplit(self.server.http_url())
        if url.scheme == "http":
            return http.client.HTTPConnection(url.netloc, timeout=TIMEOUT_S)
        trust = ssl.create_default_context(cafile=self.server.data_dir / "server.crt")
        return http.client.HTTPSConnection(url.netloc, timeout=TIMEOUT_S, context=trust)

    def request(
        self, method: str, path: str, body: str | bytes | None = None, kind: str = JSON
    ) -> Answer:
        with closing(self.connect()) as connection:
            data = body.encode() if isinstance(body, str) else body
            connection.request(method, path, data, {"Content-Type": kind} | self.headers)
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read().decode())
        if operation := _operation(method, path):
            answer.check_against(operation)
        return answer

    def get(self, path: str) -> Answer:
        return self.request("GET", path)

    def sql(self, sql: str, **members: object) -> Answer:
        return self.request("POST", "/api/v1/sql", json.dumps({"sql": sql, **members}))

    def post_events(self, name: str, body: str | bytes, kind: str = JSON) -> Answer:
        return self.request("POST", f"/api/v1/relations/{name}/events", body, kind)

    def sign_in(self, user: str = "admin", password: str = PASSWORD) -> "Api":
        """A client that has nothing but the cookie."""
        body = json.dumps({"user": user, "password": password})
        answer = self.using({}).request("POST", "/api/v1/session", body)
        assert answer.json() == {"user": user}
        return self.using({"Cookie": "other=1; " + answer.headers["Set-Cookie"].partition(";")[0]})

    @contextmanager
    def stream(self, sql: str, *, keepalives: bool = False) -> Iterator[Iterator[Any]]:
        """The lines of an answer as they come. Leaving the block closes the connection."""

        def lines(response: http.client.HTTPResponse) -> Iterator[Any]:
            for line in map(json.loads, response):
                _validate({"$ref": "#/components/schemas/Line"}, line)
                if keepalives or line != {"type": "keepalive"}:
                    yield line

        with closing(self.connect()) as connection:
            headers = {"Content-Type": JSON} | self.headers
            connection.request("POST", "/api/v1/sql", json.dumps({"sql": sql}), headers)
            with connection.getresponse() as response:
                assert response.status == 200
                yield lines(response)
