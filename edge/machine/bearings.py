"""Fault orders from a bearing's type, its dimensions, or the orders themselves."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from edge.machine.description import BearingSeries, FaultOrders, Machine
from edge.machine.designations import designations_in, series_of
from firmware_bridge.errors import UsageError

PARTS = ("outer", "inner", "ball")  # Those whose damage strikes at an order of its own.
BEARING_PARTS = (*PARTS, "cage")
DIMENSIONS_EXAMPLE = "balls=9,ball=7.94,pitch=39.04,angle=0"
ORDERS_EXAMPLE = "outer=3.58,inner=5.42,ball=4.71,cage=0.40"
LOWEST_ORDER, HIGHEST_ORDER = 1.0, 100.0
SOUGHT_ORDERS = (2.2, 22.0)  # Of any race: from six balls to some forty rollers.
LOWEST_INNER_ORDER = 4.2  # With seven balls.
_USUAL_HIGHEST_ORDER = 14.0
_LEAST_REACH = 30.0
_CAGE_ORDERS = (0.2, 2.0)  # Over 1 where both rings turn, or the speed is another shaft's.
_FASTEST_PLAIN_CAGE = 0.8  # With one ring at rest.
_OTHER_WAYS = (
    f"Give its dimensions, as in --bearing {DIMENSIONS_EXAMPLE}, "
    f"or its maker's fault orders, as in --orders {ORDERS_EXAMPLE}."
)


@dataclass(frozen=True)
class Geometry:
    balls: int  # In one row.
    ball_mm: float
    pitch_mm: float
    angle_degrees: float = 0.0

    def orders(self, outer_turns: bool = False) -> FaultOrders:
        """With one ring at rest."""
        ratio = self.ball_mm / self.pitch_mm * math.cos(math.radians(self.angle_degrees))
        return FaultOrders(
            outer=self.balls * (1 - ratio) / 2,
            inner=self.balls * (1 + ratio) / 2,
            ball=self.pitch_mm / self.ball_mm * (1 - ratio**2),
            cage=(1 + ratio if outer_turns else 1 - ratio) / 2,
        )


# docs/bearing-model.md gives the sources.
TYPES = {
    "6203": Geometry(8, 6.746, 28.5),
    "6204": Geometry(8, 7.938, 33.5),
    "6205": Geometry(9, 7.94, 39.04),
    "6206": Geometry(9, 9.525, 46.0),
    "6207": Geometry(9, 11.112, 53.5),
    "6208": Geometry(9, 11.906, 60.0),
    "6306": Geometry(8, 11.906, 51.0),
    "6309": Geometry(8, 17.462, 72.5),
    "6310": Geometry(8, 19.05, 80.0),
    "6311": Geometry(8, 20.638, 87.5),
    "6312": Geometry(8, 22.225, 95.0),
    "6313": Geometry(8, 23.812, 102.5),
    "6314": Geometry(8, 25.4, 110.0),
    "UER204": Geometry(8, 7.92, 34.55),
    "ZA2115": Geometry(16, 8.407, 71.501, 15.17),
}
# Seals, shields and clearance leave the geometry alone. A further digit (62052) makes another bearing.
_TYPE = re.compile(r"(?P<type>\d{4}|[A-Z]+[\s-]?\d{3,4})(?:(?:[\s./(),-]|2?[A-Z]).*)?")
_TURNING = re.compile(r"[,;\s]\s*turning\s*=\s*(inner|outer)\b", re.IGNORECASE)


def parse_bearing(text: str) -> FaultOrders:
    """Read a type whose geometry is known, such as `SKF 6205-2RS`, or dimensions in any one unit."""
    bearing = parse_any_bearing(text)
    if isinstance(bearing, BearingSeries):
        raise UsageError(f"The bearing {text!r} is not in the table ({', '.join(TYPES)}). {_OTHER_WAYS}")
    return bearing


def parse_any_bearing(text: str) -> FaultOrders | BearingSeries:
    """As `parse_bearing`, or any standard designation. Either may end in `,turning=outer`."""
    outer_turns = "outer" in map(str.lower, _TURNING.findall(text))
    text = _TURNING.sub("", text)
    if "=" in text:
        return _parse_dimensions(text).orders(outer_turns)
    for designation in designations_in(text):
        match = _TYPE.fullmatch(designation)
        if match and (known := TYPES.get(re.sub(r"[\s-]", "", match["type"]))):
            return known.orders(outer_turns)
        if series := series_of(designation):
            return replace(series, outer_turns=outer_turns)
    raise UsageError(
        f"{text!r} is no standard bearing designation, such as 6308 or NU 210. {_OTHER_WAYS} "
        "Or leave it out: damage is found without it."
    )


def parse_orders(text: str) -> FaultOrders:
    """Read fault frequencies over the shaft frequency. Any but one fault's may be left out."""
    values = _parse_pairs(text, (*PARTS, "cage"), ORDERS_EXAMPLE)
    orders = FaultOrders(**values)
    if not any(fault in values for fault in PARTS):
        raise UsageError(f"The orders {text!r} name no fault. Write them as in {ORDERS_EXAMPLE}.")
    for name, value in values.items():
        low, high = _CAGE_ORDERS if name == "cage" else (LOWEST_ORDER, HIGHEST_ORDER)
        if not low <= value <= high:
            raise UsageError(
                f"The {name} order {value:g} is not between {low:g} and {high:g}. An order is the fault "
                f"frequency divided by the shaft frequency, as in {ORDERS_EXAMPLE}."
            )
    if orders.outer and orders.inner and orders.outer >= orders.inner:
        raise UsageError(
            f"The outer order ({orders.outer:g}) must be below the inner one ({orders.inner:g}): "
            "that is so in every radial bearing. Check whether they are swapped."
        )
    return replace(orders, ball=2 * orders.ball) if orders.ball and _is_spin(orders.ball, orders) else orders


def _is_spin(ball: float, orders: FaultOrders) -> bool:
    """Makers publish the ball's spin, but a spall strikes both races in each spin."""
    if orders.outer and orders.inner:
        ratio = (orders.inner - orders.outer) / (orders.inner + orders.outer)
    elif orders.cage and 0.5 != orders.cage < _FASTEST_PLAIN_CAGE:
        ratio = abs(1 - 2 * orders.cage)
    else:
        # However tightly the elements are packed, twice their spin is over this share of a race's order.
        return ball < max(0.72 * (orders.outer or 0), 0.52 * (orders.inner or 0))
    # Twice the spin is this times the cosine of the contact angle, which is 45 degrees at the most.
    return 0.33 < ball / ((1 - ratio**2) / ratio) < 0.58


def complete_orders(orders: FaultOrders) -> FaultOrders:
    """Add the orders that follow from the given ones: the race orders sum to the number of balls.

    The ball order is never added, as it also depends on the contact angle.
    """
    outer, inner, cage = orders.outer, orders.inner, orders.cage
    if outer and inner:
        cage = cage or outer / (outer + inner)
    elif cage and cage < _FASTEST_PLAIN_CAGE:
        outer_share = min(cage, 1 - cage)
        if outer:
            inner = _other_race(outer, outer_share)
        elif inner:
            outer = _other_race(inner, 1 - outer_share)
    return FaultOrders(outer, inner, orders.ball, cage)


@lru_cache(maxsize=64)
def known_orders(orders: FaultOrders | None) -> Mapping[str, float]:
    """The order of each part that has one."""
    completed = complete_orders(orders or FaultOrders())
    return {part: order for part in PARTS if (order := getattr(completed, part))}


def reach_in_orders(machine: Machine) -> float:
    """How far up an envelope spectrum must go: five harmonics of a known order, and three of a likely one."""
    known = [order for one in machine.all_orders for order in known_orders(one).values()]
    likely = [min(one.inner[1], SOUGHT_ORDERS[1]) for one in machine.series]
    fastest = max(likely, default=0) if known else max([_USUAL_HIGHEST_ORDER, *likely])
    return max(5.5 * max(known, default=0) + 2, 3 * fastest + 2, _LEAST_REACH) * max(machine.shaft_ratios)


def _other_race(order: float, per_ball: float) -> float | None:
    balls = order / per_ball
    # A cage order of two digits leaves the count of many balls in doubt.
    return round(balls) - order if abs(balls - round(balls)) < 0.25 and balls < 25 else None


def _parse_dimensions(text: str) -> Geometry:
    values = {"angle": 0.0} | _parse_pairs(text, ("balls", "ball", "pitch", "angle"), DIMENSIONS_EXAMPLE)
    if missing := [name for name in ("balls", "ball", "pitch") if name not in values]:
        raise UsageError(
            f"The bearing {text!r} lacks {', '.join(missing)}. Write it as {DIMENSIONS_EXAMPLE}."
        )
    balls, ball, pitch, angle = (values[name] for name in ("balls", "ball", "pitch", "angle"))
    if not (balls.is_integer() and 3 <= balls <= HIGHEST_ORDER):
        raise UsageError(f"balls={balls:g} must be a whole number from 3 to 100: count those of one row.")
    if not 0 <= angle <= 90:
        raise UsageError(f"angle={angle:g} must be the contact angle in degrees, from 0 to 90.")
    if not 0 < pitch / HIGHEST_ORDER <= ball <= pitch * min(0.6, 1.02 * math.sin(math.pi / balls)):
        raise UsageError(
            f"{balls:g} balls of diameter {ball:g} do not suit a pitch diameter of {pitch:g}. "
            "Give both diameters in the same unit, and count the balls of one row."
        )
    return Geometry(int(balls), ball, pitch, angle)


def _parse_pairs(text: str, names: tuple[str, ...], example: str) -> dict[str, float]:
    values: dict[str, float] = {}
    # A comma before a digit is a decimal comma.
    for pair in filter(str.strip, re.split(r";|,(?!\d)", text)):
        name, _, number = (part.strip().lower() for part in pair.partition("="))
        try:
            value = float(number.replace(",", "."))
        except ValueError:
            value = math.nan
        if name not in names or name in values or not math.isfinite(value):
            raise UsageError(
                f"Cannot read {pair.strip()!r} in {text!r}. Give each of {', '.join(names)} "
                f"a number at most once, as in {example}."
            )
        values[name] = value
    return values
