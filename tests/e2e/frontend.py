"""A Postgres client that sends single messages, for what no driver lets a test do."""

import base64
import functools
import hashlib
import hmac
import socket
import struct

from harness import PASSWORD, TIMEOUT_S, Server

PROTOCOL = 3 << 16
CANCEL_REQUEST, TLS_REQUEST, GSS_REQUEST = 80877102, 80877103, 80877104

Reply = tuple[str, bytes]


def message(kind: str, body: bytes = b"") -> bytes:
    return kind.encode() + struct.pack("!I", len(body) + 4) + body


def texts(*values: str) -> bytes:
    return b"".join(value.encode() + b"\0" for value in values)


def startup(version: int = PROTOCOL, **parameters: str) -> bytes:
    pairs = {"user": "admin", "database": "millrace"} | parameters
    words = [word for pair in pairs.items() for word in pair]
    return message("", struct.pack("!I", version) + texts(*words, ""))


def request(code: int, body: bytes = b"") -> bytes:
    return message("", struct.pack("!I", code) + body)


def query(sql: str) -> bytes:
    return message("Q", texts(sql))


def parse(sql: str, name: str = "") -> bytes:
    return message("P", texts(name, sql) + bytes(2))


def bind(*values: str, statement: str = "", portal: str = "") -> bytes:
    data = b"".join(struct.pack("!I", len(value.encode())) + value.encode() for value in values)
    counts = struct.pack("!HH", 0, len(values))
    return message("B", texts(portal, statement) + counts + data + bytes(2))


def execute(portal: str = "", limit: int = 0) -> bytes:
    return message("E", texts(portal) + struct.pack("!I", limit))


SYNC, FLUSH = message("S"), message("H")


def kinds(replies: list[Reply]) -> str:
    return "".join(kind for kind, _ in replies)


def error_of(replies: list[Reply]) -> dict[str, str]:
    """The fields of the only error, by their code letters."""
    (body,) = (body for kind, body in replies if kind == "E")
    return {field[0]: field[1:] for field in body.decode().split("\0") if field}


@functools.cache
def _salted_password(salt: str, rounds: int) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), base64.b64decode(salt), rounds)


class Frontend:
    def __init__(self, server: Server) -> None:
        self.socket = socket.create_connection(("127.0.0.1", server.port), TIMEOUT_S)
        self.cancel_key = b""
        self._server = server
        self._reader = self.socket.makefile("rb")

    def close(self) -> None:
        self._reader.close()
        self.socket.close()

    def send(self, *messages: bytes) -> None:
        self.socket.sendall(b"".join(messages))

    def read(self, size: int) -> bytes:
        try:
            return self._reader.read(size)
        except ConnectionResetError:
            return b""

    def until(self, last: str = "") -> list[Reply]:
        """The replies up to one of these kinds, or to the end of the connection."""
        replies = []
        while header := self.read(5):
            kind = chr(header[0])
            replies.append((kind, self.read(int.from_bytes(header[1:], "big") - 4)))
            if kind in last:
                break
        return replies

    def ask(self, *messages: bytes, until: str = "Z") -> list[Reply]:
        self.send(*messages)
        return self.until(until)

    def challenge(self) -> str:
        """Answers the request for a password with SCRAM's first message."""
        first = b"n,,n=,r=nonce"
        body = texts("SCRAM-SHA-256") + struct.pack("!I", len(first)) + first
        return self.ask(message("p", body), until="RE")[-1][1][4:].decode()

    def log_in(self, opening: bytes = startup()) -> list[Reply]:
        replies = self.ask(opening, until="RE")
        challenge = self.challenge()
        nonce, salt, rounds = (part[2:] for part in challenge.split(","))
        salted = _salted_password(salt, int(rounds))
        key = hmac.digest(salted, b"Client Key", "sha256")
        final = f"c=biws,r={nonce}"
        signed = f"n=,r=nonce,{challenge},{final}".encode()
        signature = hmac.digest(hashlib.sha256(key).digest(), signed, "sha256")
        proof = base64.b64encode(bytes(a ^ b for a, b in zip(key, signature, strict=True)))
        replies += self.ask(message("p", final.encode() + b",p=" + proof))
        self.cancel_key = dict(replies).get("K", b"")
        return replies

    def cancel(self, key: bytes | None = None) -> None:
        """Returns once the server has handled the request."""
        other = Frontend(self._server)
        assert other.ask(request(CANCEL_REQUEST, key or self.cancel_key), until="") == []
        other.close()


def logged_in(server: Server, **parameters: str) -> Frontend:
    client = Frontend(server)
    assert client.log_in(startup(PROTOCOL, **parameters))[-1] == ("Z", b"I")
    return client
