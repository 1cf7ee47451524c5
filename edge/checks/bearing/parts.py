"""The orders at which the parts of the given bearings would strike."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from edge.machine.bearings import known_orders
from edge.machine.description import BearingSeries, FaultOrders


class Expected(NamedTuple):
    """Where one part of a given bearing would strike."""

    part: str
    role: str  # Where the outer ring turns, each race behaves as the other usually does.
    lowest: float  # Orders of the bearing's shaft. They are equal where the geometry is known.
    highest: float


@lru_cache(maxsize=64)
def parts_of(
    all_orders: tuple[FaultOrders, ...], all_series: tuple[BearingSeries, ...]
) -> Sequence[Expected]:
    return [
        Expected(part, role_of(part, orders), order, order)
        for orders in all_orders
        for part, order in known_orders(orders).items()
    ] + [
        Expected(part, role_of(part, series), *span)
        for series in all_series
        for part, span in (("outer", series.outer), ("inner", series.inner))
    ]


def role_of(part: str, bearing: FaultOrders | BearingSeries) -> str:
    return {"outer": "inner", "inner": "outer"}.get(part, part) if bearing.outer_turns else part
