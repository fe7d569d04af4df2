"""The server under test, and the threads that take their clients' turns across its kills."""

import http.client
import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence

import psycopg

from api import Api
from harness import Connection, Server


class Stage:
    """A kill ends a life of the server. Nobody connects until the next has begun."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.life = 0
        self.door = threading.Lock()
        self.over = threading.Event()
        self.news = threading.Condition()  # Of a new life, or of the end.
        self.failures: list[BaseException] = []

    def kill(self) -> None:
        with self.door:
            self.life += 1
            self.server.restart(kill=True)
        with self.news:
            self.news.notify_all()

    def end(self) -> None:
        self.over.set()
        with self.news:
            self.news.notify_all()

    def rest(self, seconds: float, life: int) -> None:
        """Ends early if that life of the server does."""
        with self.news:
            self.news.wait_for(lambda: self.over.is_set() or self.life != life, seconds)

    def connect(self, **overrides: str) -> Connection:
        settings = {"autocommit": True, "sslmode": "disable", "gssencmode": "disable"} | overrides
        with self.door:
            return psycopg.connect(**(self.server.parameters() | settings))

    def wait(self, seconds: float) -> None:
        """Raises the first failure of any client as soon as there is one."""
        if self.over.wait(max(seconds, 0)):
            raise self.failures[0]


class StageApi(Api):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage.server)
        self._door = stage.door

    def connect(self) -> http.client.HTTPConnection:
        with self._door:
            connection = super().connect()
            connection.connect()
        return connection


class Client(ABC):
    """One connection that stays open, and what is done every `period_s`."""

    period_s = 1.0
    db: Connection

    def __init__(self, stage: Stage, number: int) -> None:
        self.stage, self.number = stage, number
        self.turns = 0
        self.served_in = -1  # The life of the server in which it last finished a turn.

    def begin(self) -> None:
        """Runs before the first turn in each life of the server."""
        self.close()
        self.db = self.stage.connect()

    @abstractmethod
    def turn(self) -> None: ...

    def close(self) -> None:
        if hasattr(self, "db"):
            self.db.close()

    def take_turn(self) -> None:
        life = self.stage.life
        try:
            if self.served_in != life:
                self.begin()
            self.turn()
        except Exception as error:
            # Only a kill excuses an error, and never a wrong answer or one that the server sent.
            is_verdict = isinstance(error, WrongAnswerError) or getattr(error, "sqlstate", None)
            if life == self.stage.life or is_verdict:
                raise
        else:
            self.served_in = life
            self.turns += 1


class WrongAnswerError(Exception):
    pass


def expect(what: str, found: object, *allowed: object) -> None:
    if found not in allowed:
        raise WrongAnswerError(f"{what}: found {found}, expected {' or '.join(map(str, allowed))}")


class Crew(threading.Thread):
    """Spreads the turns of some clients of one kind over their period."""

    def __init__(self, stage: Stage, clients: Sequence[Client]) -> None:
        super().__init__(daemon=True)
        self._stage, self._clients = stage, clients

    def run(self) -> None:
        stage = self._stage
        try:
            while not stage.over.is_set():
                for client in self._clients:
                    share_s = random.uniform(0.5, 1.5) * client.period_s / len(self._clients)
                    due, life = time.monotonic() + share_s, client.served_in
                    client.take_turn()
                    stage.rest(due - time.monotonic(), life)
                    if stage.over.is_set():
                        return
        except Exception as error:
            stage.failures.append(error)
            stage.end()
