"""The scenario's client, as far as Python's DB-API drivers have it in common."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from .scenario import Row


def as_text(row: Iterable[object]) -> Row:
    return [str(value) for value in row]


class DbApiClient:
    placeholder = "%s"

    def __init__(self, connection: Any) -> None:
        """The connection is not in autocommit."""
        self.connection = connection

    def cursor(self) -> Any:
        return self.connection.cursor()

    def parameters(self, row: Sequence[Any], description: Any) -> Sequence[Any]:
        """A row that the driver has given, as it takes it back."""
        return row

    def spell(self, sql: str) -> str:
        return re.sub(r"\$\d+", self.placeholder, sql)

    def query(self, sql: str, parameter: str) -> list[Row]:
        cursor = self.cursor()
        cursor.execute(self.spell(sql), [parameter])
        rows = [as_text(row) for row in cursor.fetchall()]
        self.connection.commit()
        return rows

    def copy(self, select: str, insert: str) -> None:
        reader = self.cursor()
        reader.execute(select)
        for row in reader.fetchall():
            self.cursor().execute(self.spell(insert), self.parameters(row, reader.description))
        self.connection.commit()
