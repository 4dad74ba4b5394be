"""Semi-global matching of census codes along three paths: from the left, the right and above.

Rows are matched in stripes, each in one pass, so that the costs never leave the processor's cache.
"""

from typing import Any

import numpy as np

from veto_perception.backend import Bytes, Integers, Singles
from veto_perception.constants import (
    CLEAR_TEXTURE,
    FAINT_TEXTURE,
    LARGE_STEP,
    LEAD_IN,
    LONGEST_GAP,
    MIN_SUPPORT,
    OVER_NOISE,
    RINGS,
    SHADOW_GAP,
    SMALL_STEP,
    STRIPE,
    UNIQUE_PERCENT,
    UNMATCHABLE,
    WALL,
    WINDOW,
)
from veto_perception.cpu.compiling import Single, inlined, kernel
from veto_perception.cpu.lanes import (
    GROUP,
    Lanes,
    differing_bits,
    filled,
    first_with,
    least,
    least_beside,
    load,
    minus,
    plus,
    replaced,
    smaller,
    store,
)

u8, u64, i32 = np.uint8, np.uint64, np.int32
"""Narrow types let the loops be vectorised, and unsigned indexes spare the check for negatives."""
Groups = tuple[int, ...]


@kernel
def census(start: int, stop: int, grey: Bytes, codes: Bytes) -> None:
    """Three bytes for each pixel, each in a plane of its own: whether the eight pixels of a ring
    round it are the brighter."""
    height, width = grey.shape
    for y in range(max(start, RINGS), min(stop, height - RINGS)):
        own = grey[y, RINGS:]
        for ring in range(RINGS):
            reach = ring + 1
            row = codes[ring, y, RINGS : width - RINGS]
            for dy in range(-reach, reach + 1, reach):
                for dx in range(-reach, reach + 1, reach):
                    other = grey[y + dy, RINGS + dx :]
                    for x in range(len(row) if dx or dy else 0):
                        row[x] = u8(row[x] << 1) | u8(other[x] > own[x])


@inlined
def _step(groups: Groups, costs: Lanes, last: Lanes) -> Any:
    """A path's costs at the next pixel. `last` are those at the one before, less their least."""
    beside = plus(least_beside(last, filled(groups, WALL)), filled(groups, SMALL_STEP))
    return plus(costs, smaller(smaller(last, beside), filled(groups, LARGE_STEP)))


@inlined
def _lowered(groups: Groups, path: Lanes) -> Any:
    return minus(path, filled(groups, least(path)))


@kernel
def match_stripes(
    start: int,
    stop: int,
    left: Bytes,
    right: Bytes,
    groups: Groups,
    winners: Integers,
    claims: Integers,
) -> None:
    """A winner is its cost times 256 plus its disparity, or -1 if another is nearly as cheap.
    Each pixel of the right picture goes to its cheapest claim."""
    (_, height, width), count = left.shape, GROUP * len(groups)
    # Mirrored, so that a pixel's disparities lie side by side.
    plane = width + count
    mirrored = np.zeros(RINGS * plane, u8)
    costs, sums, above = np.empty((3, width * count), u8)
    for stripe in range(start, stop):
        above[:] = 0
        for y in range(max(stripe * STRIPE - LEAD_IN, 0), min(stripe * STRIPE + STRIPE, height)):
            for ring in range(RINGS):
                for x in range(width):
                    mirrored[u64(ring * plane + x)] = right[ring, y, u64(width - 1 - x)]
            last = filled(groups, 0)
            for x in range(width):
                own = filled(groups, 0)
                for ring in range(RINGS):
                    others = load(groups, mirrored, ring * plane + width - 1 - x)
                    own = plus(own, differing_bits(filled(groups, left[ring, y, u64(x)]), others))
                if x < count:
                    own = replaced(own, x + 1, count - x, filled(groups, UNMATCHABLE))
                down, along = (
                    _step(groups, own, load(groups, above, x * count)),
                    _step(groups, own, last),
                )
                store(above, x * count, _lowered(groups, down))
                store(costs, x * count, own)
                store(sums, x * count, plus(down, along))
                last = _lowered(groups, along)
            if y >= stripe * STRIPE:
                _choose(groups, costs, sums, winners[y], claims[y])


@inlined
def _choose(groups: Groups, costs: Bytes, sums: Bytes, winners: Integers, claims: Integers) -> None:
    count, last = GROUP * len(groups), filled(groups, 0)
    claims[:] = 1 << 30
    for x in range(len(winners) - 1, -1, -1):
        back = _step(groups, load(groups, costs, x * count), last)
        last, totals = _lowered(groups, back), plus(back, load(groups, sums, x * count))
        best = least(totals)
        found = first_with(totals, best)
        rival = least(replaced(totals, found - 1, 3, filled(groups, 255)))
        is_clear = (found <= x) & (best * 100 < rival * UNIQUE_PERCENT)
        winners[u64(x)] = i32(best) * 256 + found if is_clear else -1
    for x in range(len(winners)):
        if winners[x] >= 0:
            claimed = u64(x - (winners[x] & 255))
            claims[claimed] = min(claims[claimed], winners[x])


@kernel
def find_slopes(
    start: int,
    stop: int,
    left: Bytes,
    right: Bytes,
    winners: Integers,
    claims: Integers,
    terms: Singles,
) -> None:
    """For each match that both pictures agree on: its disparity, the grey's slope, that slope times
    the disparity that would make the greys equal, and how the pictures' slopes differ. Elsewhere
    the disparity is -1."""
    width = left.shape[1]
    for y in range(start, stop):
        terms[0, y] = -1
        for x in range(1, width - 1):
            d = winners[y, x] & 255
            if winners[y, x] < 0 or x - d < 1 or abs((claims[y, u64(x - d)] & 255) - d) > 1:
                continue
            own = i32(left[y, u64(x + 1)]) - i32(left[y, u64(x - 1)])
            other = i32(right[y, u64(x - d + 1)]) - i32(right[y, u64(x - d - 1)])
            error = i32(right[y, u64(x - d)]) - i32(left[y, x])
            terms[0, y, x], terms[1, y, x] = d, own + other
            terms[2, y, x], terms[3, y, x] = (own + other) * d + 4 * error, own - other


@kernel
def refine(start: int, stop: int, terms: Singles, disparities: Singles) -> None:
    """One step of Lucas and Kanade, since the costs' own fraction clings to whole pixels. Where
    there is neither a clear pattern nor a faint one in both pictures, the paths have only guessed.
    -1 is no match."""
    _, height, width = terms.shape
    side, zero, one = 2 * WINDOW + 1, Single(0), Single(1)
    columns, sums = np.zeros((2, 6, width), Single)
    for y in range(start, stop):
        disparities[y] = -1
        if not WINDOW <= y < height - WINDOW:
            continue
        for x in range(width):
            count = slopes = aims = squares = products = noise = zero
            for step in range(side):
                row = u64(y - WINDOW + step)
                slope, aim = terms[1, row, x], terms[2, row, x]
                count += one if terms[0, row, x] >= 0 else zero
                slopes, aims = slopes + slope, aims + aim
                squares, products = squares + slope * slope, products + slope * aim
                noise += terms[3, row, x] * terms[3, row, x]
            columns[0, x], columns[1, x], columns[2, x] = count, slopes, aims
            columns[3, x], columns[4, x], columns[5, x] = squares, products, noise
        for kind in range(6):
            given, summed = columns[kind], sums[kind]
            for x in range(width - side + 1):
                total = zero
                for step in range(side):
                    total += given[x + step]
                summed[x] = total
        whole, found = terms[0, y, WINDOW:], disparities[y, WINDOW:]
        for x in range(width - side + 1):
            count, slopes, d = sums[0, x], sums[1, x], whole[x]
            spread = count * sums[3, x] - slopes * slopes
            exact = (count * sums[4, x] - slopes * sums[2, x]) / spread
            # At an edge the window holds two surfaces, and the whole pixel is nearer the truth.
            chosen = max(exact, zero) if abs(exact - d) < one else d
            faint = Single(FAINT_TEXTURE * 16 * side * side) + Single(OVER_NOISE) * sums[5, x]
            needed = min(faint, Single(CLEAR_TEXTURE * 16 * side * side))
            is_sound = (d >= 0) & (spread > needed * count)
            found[x] = chosen if is_sound else -one


@kernel
def drop_specks(start: int, stop: int, disparities: Singles, kept: Singles) -> None:
    """A match stands if enough of those round it, three pixels apart, agree."""
    height, width = disparities.shape
    for y in range(start, stop):
        kept[y] = -1
        if not 3 <= y < height - 3:
            continue
        rows = disparities[y - 3], disparities[y], disparities[y + 3]
        own, result = disparities[y, 6:], kept[y, 6:]
        for x in range(width - 12):
            votes = i32(0)
            for step in range(5):
                at = x + 3 * step
                votes += _agrees(rows[0][at], own[x]) + _agrees(rows[1][at], own[x])
                votes += _agrees(rows[2][at], own[x])
            result[x] = own[x] if votes >= MIN_SUPPORT else Single(-1)


@inlined
def _agrees(other: Single, own: Single) -> np.int32:
    return i32((other >= 0) & (abs(other - own) <= Single(2)))


@kernel
def fill_gaps(start: int, stop: int, disparities: Singles, filled_in: Singles) -> None:
    """A short gap in a row is bridged where its ends agree. Where they do not, it is what only the
    left eye sees of the further surface. A long gap may be a doorway, and stays."""
    for y in range(start, stop):
        row, before = filled_in[y], -1 - LONGEST_GAP - 1
        for x in range(len(row)):
            row[x] = after = disparities[y, x]
            if after < 0:
                continue
            if 1 < x - before <= LONGEST_GAP + 1:
                first = row[before]
                step = (after - first) / Single(x - before)
                for at in range(before + 1, x):
                    bridged = first + step * Single(at - before)
                    if abs(after - first) <= 2:
                        row[at] = bridged
                    elif x - before <= SHADOW_GAP:
                        row[at] = min(first, after)
            before = x


@kernel
def to_depth(
    start: int, stop: int, disparities: Singles, scale: Single, shift: Single, depth: Singles
) -> None:
    for y in range(start, stop):
        for x in range(depth.shape[1]):
            d = disparities[y, x]
            depth[y, x] = scale / max(d + shift, Single(0.25)) if d >= 0 else Single(0)
