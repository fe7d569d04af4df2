"""asyncpg, through a pool of one, so that the connection is reset after every use."""

import asyncio

import asyncpg
import pytest

from .dbapi import as_text
from .scenario import RefusedError, Scenario


class Asyncpg:
    def __init__(self, run, pool):
        self.run = run
        self.pool = pool

    def query(self, sql, parameter):
        return [as_text(row) for row in self.run(self.pool.fetch(sql, parameter))]

    def batch(self, sql, rows):
        try:
            self.run(self.pool.executemany(sql, rows))
        except asyncpg.PostgresError as error:
            raise RefusedError(error.sqlstate) from error

    def copy(self, select, insert):
        for row in self.run(self.pool.fetch(select)):
            self.run(self.pool.execute(insert, *row))

    def follow(self, sql, count, on_row):
        async def follow():
            async with self.pool.acquire() as connection, connection.transaction():
                rows = aiter(connection.cursor(sql))
                for _ in range(count):
                    on_row(as_text(await anext(rows)))

        self.run(follow())


class TestAsyncpg(Scenario):
    @pytest.fixture
    def client(self, server):
        parameters = server.parameters()
        parameters["database"] = parameters.pop("dbname")
        parameters["timeout"] = parameters.pop("connect_timeout")

        async def create_pool():
            return await asyncpg.create_pool(min_size=1, max_size=1, **parameters)

        with asyncio.Runner() as runner:
            pool = runner.run(create_pool())
            yield Asyncpg(runner.run, pool)
            runner.run(pool.close())

    def test_looks_types_up_inside_a_transaction(self, client):
        async def look_up():
            async with client.pool.acquire() as connection, connection.transaction():
                return await connection.fetchval("SELECT $1::int8[] || 3", [1, 2])

        assert client.run(look_up()) == [1, 2, 3]
