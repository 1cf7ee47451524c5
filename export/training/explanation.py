"""Says what the default network learned to go by, for each fault."""

import logging
from collections.abc import Mapping

from edge.machine.bearings import known_orders
from edge.machine.description import Machine
from edge.model.info import HEALTHY, ModelInfo
from edge.signal.order_profile import REFERENCE_HZ
from export.data.measuring import rhythms_of
from export.data.task import Task
from export.data.textbook import MOST_SLIP

log = logging.getLogger(__name__)

_SYMBOLS = {"outer": "BPFO", "inner": "BPFI", "ball": "2x BSF", "cage": "FTF"}


def explain(info: ModelInfo, task: Task) -> None:
    log.info("What each fault is known by:")
    faults = [label for label in info.labels if label != HEALTHY]
    sources = _sources(task.clips[0].entry.machine)
    in_bursts = {fault for fault, rhythm in rhythms_of(task).items() if rhythm.bursts_db}
    for fault in faults:
        known_by = _rhythm(info, fault, sources) or "only the spectrum's shape"
        log.info("  %s: %s%s", fault, known_by, ", in bursts" * (fault in in_bursts))
    if by_shape := [fault for fault in faults if fault not in info.rhythms]:
        log.warning(
            "No rhythm of its own was found for %s. A shape tells which part was fitted, so the name will "
            "not carry over to another part, or to a compound that was not recorded.%s",
            ", ".join(by_shape),
            "" if info.speeds_rpm else " If the recordings are of several speeds, give each its rpm.",
        )
    if info.rhythms and not info.speeds_rpm:
        log.info(
            "These rhythms are in hertz, and hold only at the recorded speed. The column rpm lifts that."
        )


def _rhythm(info: ModelInfo, fault: str, sources: Mapping[str, float]) -> str | None:
    if not (orders := sorted(info.rhythms.get(fault, ()))):
        return None
    if not info.speeds_rpm:
        return f"its rhythm, at {', '.join(f'{order * REFERENCE_HZ:.3g}' for order in orders)} Hz"
    return (
        f"its rhythm, at order{'s' * (len(orders) > 1)} {', '.join(_named(one, sources) for one in orders)}"
    )


def _named(order: float, sources: Mapping[str, float]) -> str:
    errors = {name: abs(order / expected - 1) for name, expected in sources.items()}
    nearest = min(errors, key=errors.__getitem__)
    return f"{order:.3g} ({nearest})" if errors[nearest] <= MOST_SLIP else f"{order:.3g}"


def _sources(machine: Machine) -> dict[str, float]:
    of_bearing = {_SYMBOLS[part]: order for part, order in known_orders(machine.orders).items()}
    return of_bearing | {source.name: source.order for source in machine.train.sources}
