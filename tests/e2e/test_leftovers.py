"""What a dropped store, or a killed server, leaves in the data folder."""

from harness import PROGRAM, run, wait_until


def test_a_dropped_store_loses_its_ledger(server, db, kafka):
    for name in ("dropped", "kept"):
        db.execute(kafka.create_store(name, f"'marker.topic' = '{kafka.topic()}'"))
        db.execute(f"INSERT INTO ENTITY {kafka.topic()} IN STORE {name} VALUE('x')")
    folder = server.data_dir / "kafka"
    dropped, kept = sorted(folder.iterdir(), key=lambda path: int(path.name))
    contents = dropped.read_bytes()
    db.execute("DROP STORE dropped")
    wait_until(lambda: not dropped.exists(), "the ledger to go")
    server.kill()
    dropped.write_bytes(contents)  # As if the kill had come before the deletion.
    server.start()
    assert list(folder.iterdir()) == [kept]


def test_the_shell_does_not_follow_a_killed_servers_address(make_server):
    killed = make_server()
    killed.kill()
    other = make_server()
    (killed.data_dir / "address").write_bytes((other.data_dir / "address").read_bytes())
    command = [PROGRAM, "sql", "--data-dir", killed.data_dir, "-c", "SELECT 1"]
    finished = run(*command, env=killed.environment)
    assert finished.returncode != 0
    assert f'no server is running on data folder "{killed.data_dir}"' in finished.stderr
