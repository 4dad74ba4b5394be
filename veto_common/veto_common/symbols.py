"""The symbols that a study hides, as a simulated camera and the viewer both draw them."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Symbol(NamedTuple):
    colour: int
    outline: tuple[tuple[float, float], ...]
    """Within a circle of radius 1."""


def _ring(radii: Sequence[float], first: float = 0.25) -> tuple[tuple[float, float], ...]:
    turns = (math.tau * (first + n / len(radii)) for n in range(len(radii)))
    return tuple(
        (round(radius * math.cos(turn), 3), round(radius * math.sin(turn), 3))
        for radius, turn in zip(radii, turns, strict=True)
    )


SYMBOLS = {
    "star": Symbol(0xFFC400, _ring([1, 0.42] * 5)),
    "triangle": Symbol(0xE0218A, _ring([1] * 3)),
    "square": Symbol(0x1E6BFF, _ring([1] * 4, 0.125)),
    "circle": Symbol(0x00B050, _ring([0.85] * 20)),
    "diamond": Symbol(0x8A3FFC, _ring([1, 0.6] * 2)),
    "cross": Symbol(0xFF5A1F, _ring([1, 1, 0.38] * 4, 0.208)),
}
