"""Names that become topics and folders."""

import re
import socket

from firmware_bridge.errors import EdgeDiagError

_MAX_TOPIC_BYTES = 65_535


def safe_name(text: str) -> str:
    """A name fit for a topic level and a folder."""
    return re.sub(r"[^\w.-]+", "-", text, flags=re.ASCII).strip(".-")[-64:].lstrip(".-") or "unnamed"


def host_name() -> str:
    return safe_name(socket.gethostname().partition(".")[0])


def check_speed_topic(topic: str) -> None:
    """Raise EdgeDiagError unless this names exactly one topic."""
    if (
        not topic
        or not topic.isprintable()
        or set(topic) & set("+#")
        or len(topic.encode()) > _MAX_TOPIC_BYTES
    ):
        raise EdgeDiagError(
            f"rpm_topic {topic[:80]!r} is not a single MQTT topic. "
            "Give the full topic of this machine's speed, without the wildcards + and #."
        )


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name, re.ASCII):
        raise EdgeDiagError(
            f"the name {name!r} cannot be part of a topic. Use up to 64 letters, digits, _ . and -, "
            f"as in {safe_name(name)!r}."
        )
