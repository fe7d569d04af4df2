"""contrib/kafka/broker."""

import subprocess


def test_a_restart_keeps_the_address_and_the_records(own_kafka):
    address, topic = own_kafka.address, own_kafka.topic(2)
    own_kafka.produce(topic, [{"n": 1}, None], key="a")
    own_kafka.restart()
    assert own_kafka.address == address
    assert own_kafka.values(topic) == [{"n": 1}, None]


def test_it_listens_only_on_loopback(kafka):
    owner = f"pid={(kafka.folder / 'pid').read_text()},"
    sockets = subprocess.check_output(["ss", "-Hltunp"], text=True).splitlines()
    addresses = [line.split()[4] for line in sockets if owner in line]
    assert addresses and all("127.0.0.1" in address for address in addresses)
