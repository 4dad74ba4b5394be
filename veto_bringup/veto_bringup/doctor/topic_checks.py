"""Publishers and subscribers that share a topic's name and still cannot talk."""

from collections.abc import Iterator
from itertools import product

from veto_bringup.doctor.finding import Finding
from veto_bringup.doctor.snapshot import Endpoint, Topic


def check_topic(name: str, topic: Topic) -> Iterator[Finding]:
    for writer, node in product(topic.publishers, {reader.node for reader in topic.subscribers}):
        # A node may read a topic in several ways, of which one is enough.
        found = [_mismatch(name, writer, r) for r in topic.subscribers if r.node == node]
        if all(found) and found[0]:
            yield found[0]


def _mismatch(name: str, writer: Endpoint, reader: Endpoint) -> Finding | None:
    if writer.type != reader.type:
        return Finding(
            "type_mismatch",
            name,
            f"{writer.node} publishes {writer.type}, but {reader.node} expects {reader.type}.",
            "Make both use one type, or remap one of them to another topic.",
        )
    if reader.reliable and not writer.reliable:
        offered, asked = "best effort", "reliable"
    elif reader.latched and not writer.latched:
        offered, asked = "volatile", "transient local"
    elif reader.deadline_s < writer.deadline_s:
        offered, asked = "a longer deadline or none", f"a deadline of {reader.deadline_s:g} s"
    else:
        return None
    return Finding(
        "qos_mismatch",
        name,
        f"{writer.node} offers {offered}, but {reader.node} asks for {asked} and gets nothing.",
        f"Have the subscriber ask for {offered}, or the publisher offer {asked}.",
    )
