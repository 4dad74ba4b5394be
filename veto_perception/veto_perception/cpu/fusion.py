"""A sparse volume of truncated signed distances.

A table with linear probing leads from a block's key to its slot. A voxel has a distance, from -1
to 1, and a paint: blue, green and red in its low bytes, and its weight in the highest.
"""

import math

import numpy as np

from veto_perception.backend import Bytes, Integers, Keys, Shorts, Singles, View, Words
from veto_perception.constants import (
    ALLOCATION_STEP,
    FORGETS_BEYOND_M,
    KEY_BIAS,
    KEY_BITS,
    MAX_PROBES,
    NEAREST_M,
    NO_COLOUR,
    SIDE,
    TILE,
    VOXELS,
)
from veto_perception.cpu.compiling import Single, inlined, kernel, moved, unprojected
from veto_perception.cpu.lanes import word_at

KEY_MASK = 2 * KEY_BIAS - 1
RECENT = 512
CHANGE_STEPS = 2**24
UNSEEN = Single(1e6)
i32, u32 = np.int32, np.uint32


@inlined
def key_of(x: int, y: int, z: int) -> int:
    """Never 0, which marks an empty place."""
    return (x + KEY_BIAS << 2 * KEY_BITS) | (y + KEY_BIAS << KEY_BITS) | z + KEY_BIAS


@inlined
def block_of(key: int) -> tuple[int, int, int]:
    x = key >> 2 * KEY_BITS
    y = key >> KEY_BITS & KEY_MASK
    z = key & KEY_MASK
    return x - KEY_BIAS, y - KEY_BIAS, z - KEY_BIAS


@inlined
def place_of(table: Keys, key: int) -> int:
    """Where the key is or would go; -1 if the table is too full."""
    at = np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(36))
    for probe in range(MAX_PROBES):
        place = int(at + probe) & len(table) - 1
        if table[place, 0] == key or table[place, 0] == 0:
            return place
    return -1


@kernel
def to_metres(start: int, stop: int, raw: Shorts, scale: Single, depth: Singles) -> None:
    for y in range(start, stop):
        for x in range(raw.shape[1]):
            depth[y, x] = Single(raw[y, x]) * scale if raw[y, x] != 0xFFFF else Single(0)


@kernel
def find_farthest(start: int, stop: int, depth: Singles, farthest: Singles) -> None:
    """In each tile of the picture."""
    height, width = depth.shape
    # Positive floats are ordered as their bits are, and the greater of integers is vectorised.
    depths, found, most = depth.view(i32), farthest.view(i32), np.empty(width, i32)
    for row in range(start, stop):
        most[:] = 0
        for y in range(row * TILE, min(row * TILE + TILE, height)):
            line = depths[y]
            for x in range(width):
                most[x] = max(most[x], line[x])
        for column in range(found.shape[1]):
            found[row, column] = most[column * TILE : column * TILE + TILE].max()


@kernel
def rebuild_table(start: int, stop: int, keys: Keys, table: Keys) -> None:
    for slot in range(start, stop):
        place = place_of(table, keys[slot])
        if keys[slot] and place >= 0:
            table[place, 0], table[place, 1] = keys[slot], slot


@kernel
def allocate(
    start: int,
    stop: int,
    depth: Singles,
    view: View,
    band: Single,
    far: Single,
    table: Keys,
    keys: Keys,
    spare: Integers,
    taken: Integers,
) -> None:
    """The blocks within `band` of what is seen. `view` leads from the camera to whole blocks."""
    count = (depth.shape[1] - 1) // ALLOCATION_STEP + 1
    ranges, blocks = np.empty(count, Single), np.empty((3, count), i32)
    # Neighbouring pixels mostly find the same blocks, in this row and in the next.
    recent = np.zeros(RECENT, np.int64)
    for row in range(start, stop):
        v = row * ALLOCATION_STEP
        for at in range(count):
            ranges[at] = depth[v, at * ALLOCATION_STEP]
        for side in range(-1, 2):
            for at in range(count):
                x, y, z = unprojected(
                    view, i32(i32(at) * ALLOCATION_STEP), v, ranges[at] + Single(side) * band
                )
                x, y, z = moved(view, x, y, z)
                blocks[0, at], blocks[1, at] = i32(np.floor(x)), i32(np.floor(y))
                blocks[2, at] = i32(np.floor(z))
            for at in range(count):
                key = key_of(blocks[0, at], blocks[1, at], blocks[2, at])
                noted = np.uint64(
                    blocks[0, at] + 7 * blocks[1, at] + 41 * blocks[2, at] & RECENT - 1
                )
                if key == recent[noted] or not NEAREST_M < ranges[at] < far:
                    continue
                recent[noted], place = key, place_of(table, key)
                if place >= 0 and table[place, 0] == 0:
                    slot = spare[taken[0]] if taken[0] < len(spare) else -1
                    table[place, 0], table[place, 1] = key, slot
                    taken[0] += 1
                    if slot >= 0:
                        keys[slot] = key


@inlined
def _is_in_sight(
    view: View,
    x: Single,
    y: Single,
    z: Single,
    radius: Single,
    band: Single,
    farthest: Singles,
    forgets: int,
) -> bool:
    """Of a ball round a block's centre, which is given in the camera's frame."""
    if z <= radius + NEAREST_M:
        return bool(
            z + radius > 0
            and max(abs(x) * view[0], abs(y) * view[1]) < 4 * radius * TILE * max(farthest.shape)
        )
    u, v = (view[0] * x / z + view[2]) / TILE, (view[1] * y / z + view[3]) / TILE
    spread = radius / (z - radius) / TILE
    across, down = spread * view[0] * (1 + abs(x / z)), spread * view[1] * (1 + abs(y / z))
    rows, columns = farthest.shape
    for row in range(max(0, math.floor(v - down)), min(rows, math.floor(v + down) + 1)):
        for column in range(
            max(0, math.floor(u - across)), min(columns, math.floor(u + across) + 1)
        ):
            if farthest[row, column] + band > z - radius or (forgets and not farthest[row, column]):
                return True
    return False


@kernel
def integrate(
    start: int,
    stop: int,
    depth: Singles,
    colour: Bytes,
    farthest: Singles,
    view: View,
    voxel: Single,
    band: Single,
    far: Single,
    gain: int,
    most_weight: int,
    most_free_weight: int,
    forgets: int,
    frame: int,
    keys: Keys,
    distances: Singles,
    paints: Words,
    changes: Singles,
    seen: Integers,
) -> None:
    """Every block in sight, so that what has gone is cleared. `view` leads from whole voxels to
    the camera. With `forgets`, a voxel loses weight where a whole tile has no depth."""
    height, width = depth.shape
    depths, colours = depth.reshape(-1), colour.reshape(-1)
    pixels = np.empty(VOXELS, u32)
    ranges, measured = np.empty(VOXELS, Single), np.empty(VOXELS, Single)
    given = np.empty(VOXELS, u32)
    radius = Single(0.87 * SIDE) * voxel
    middle = Single(SIDE / 2)
    half = Single(0.5)
    for slot in range(start, stop):
        i, j, k = block_of(keys[slot])
        x0, y0, z0 = Single(i * SIDE), Single(j * SIDE), Single(k * SIDE)
        x, y, z = moved(view, x0 + middle, y0 + middle, z0 + middle)
        if not keys[slot] or z - radius > far + band:
            continue
        if not _is_in_sight(view, x, y, z, radius, band, farthest, forgets):
            continue
        for at in range(VOXELS):
            n = np.int32(at)
            dx = Single(np.int32(n & 7))
            dy = Single(np.int32(n >> 3 & 7))
            dz = Single(np.int32(n >> 6))
            x, y, z = moved(view, x0 + dx, y0 + dy, z0 + dz)
            u, v = view[0] * x / z + view[2] + half, view[1] * y / z + view[3] + half
            is_seen = (z > Single(NEAREST_M)) & (z < far + band) & (u >= 0) & (v >= 0)
            is_seen &= (u < Single(width)) & (v < Single(height))
            pixels[at] = u32(u32(i32(v)) * u32(width) + u32(i32(u))) if is_seen else u32(0)
            ranges[at] = z if is_seen else UNSEEN
            # From the byte before, since the last pixel has none after it.
            given[at] = max(i32(u32(3) * pixels[at] - u32(1)), i32(0))
        # Only this loop reads from here and there, so that the others can be vectorised.
        for at in range(VOXELS):
            measured[at], given[at] = depths[pixels[at]], word_at(colours, given[at])
        for at in range(VOXELS):
            given[at] = u32(given[at] >> u32(8)) if pixels[at] else u32(given[at] & u32(0xFFFFFF))
            measured[at] = measured[at] if ranges[at] < UNSEEN else Single(-1)
        limits = band, far, i32(gain), i32(most_weight), i32(most_free_weight)
        change, is_touched = _blend(measured, ranges, given, limits, distances[slot], paints[slot])
        for at in range(VOXELS if forgets else 0):
            if measured[at] == 0 and paints[slot, at] >> 24 and ranges[at] > FORGETS_BEYOND_M:
                row, column = divmod(np.int64(pixels[at]), width)
                if not farthest[row // TILE, column // TILE]:
                    paints[slot, at], change = paints[slot, at] - (1 << 24), Single(1)
        changes[slot] += change
        if is_touched or not seen[slot]:
            seen[slot] = frame


@inlined
def _blend(
    measured: Singles,
    ranges: Singles,
    given: Words,
    limits: tuple[Single, Single, np.int32, np.int32, np.int32],
    distances: Singles,
    paints: Words,
) -> tuple[Single, bool]:
    """One block, with no branch. Returns its greatest change, and whether it has any surface."""
    band, far, gain, most_weight, most_free_weight = limits
    one, change, touched = Single(1), i32(0), i32(0)
    for at in range(VOXELS):
        old, paint, colour = distances[at], paints[at], given[at]
        sample = min((measured[at] - ranges[at]) / band, one)
        is_used = (measured[at] > 0) & (sample >= -one) & ((measured[at] < far) | (sample >= one))
        weight = i32(paint >> u32(24))
        is_newly_taken = (old - sample > Single(0.9)) & (sample < 0)
        weight = min(weight, most_free_weight) if is_newly_taken else weight
        total = i32(weight + gain)
        share = Single(gain) / Single(total)
        step = (sample - old) * share
        part = (
            u32(256)
            if u32(paint & u32(0xFFFFFF)) == u32(NO_COLOUR)
            else u32(i32(share * Single(256)))
        )
        part = u32(0) if (weight > 0) & (colour == u32(NO_COLOUR)) else part
        rest = u32(u32(256) - part)
        # Red and blue are mixed at once. Each step is cut to 32 bits, or numba takes 64.
        outer = u32(u32(paint & u32(0xFF00FF)) * rest) + u32(u32(colour & u32(0xFF00FF)) * part)
        green = u32(u32(paint & u32(0xFF00)) * rest) + u32(u32(colour & u32(0xFF00)) * part)
        outer = u32(u32(outer + u32(0x800080)) & u32(0xFF00FF00))
        green = u32(u32(green + u32(0x8000)) & u32(0xFF0000))
        mixed = u32(
            u32(u32(outer | green) >> u32(8)) | u32(u32(min(total, most_weight)) << u32(24))
        )
        distances[at] = old + step if is_used else old
        paints[at] = mixed if is_used else paint
        # In whole steps, since the greatest of many floats cannot be vectorised.
        own = i32(max(abs(step), share - Single(0.2)) * Single(CHANGE_STEPS))
        change = max(change, own if is_used else i32(0))
        touched = max(touched, i32(is_used & (sample < one)))
    return Single(change) / Single(CHANGE_STEPS), bool(touched)
