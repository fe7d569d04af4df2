"""An interactive psql, which prints bare rows with tabs, and errors as their SQLSTATE."""

from pathlib import Path

import pexpect

from harness import TIMEOUT_S, Server

_PROMPT = "<prompt>"


class PsqlTerminal:
    def __init__(self, server: Server, *flags: str, program: str | Path = "psql") -> None:
        plain = ["-XAtqn", "-F\t", "-Ppager=off", "-vVERBOSITY=sqlstate", f"-vPROMPT1={_PROMPT}"]
        self._psql = pexpect.spawn(
            str(program),
            [*plain, *flags],
            env=server.client_environment() | {"LC_ALL": "C.UTF-8"},
            encoding="utf-8",
            timeout=TIMEOUT_S,
            echo=False,
        )
        self._psql.delaybeforesend = None
        self._until_prompt()

    def __enter__(self) -> "PsqlTerminal":
        return self

    def __exit__(self, *_: object) -> None:
        self._psql.close(force=True)

    def type(self, line: str) -> None:
        self._psql.sendline(line)

    def read_line(self) -> str:
        self._psql.expect_exact("\r\n")
        return str(self._psql.before)

    def run(self, line: str) -> list[str]:
        self.type(line)
        return self._until_prompt()

    def interrupt(self) -> list[str]:
        """Presses Ctrl-C."""
        self._psql.sendintr()
        return self._until_prompt()

    def _until_prompt(self) -> list[str]:
        self._psql.expect_exact(_PROMPT)
        return str(self._psql.before).splitlines()
