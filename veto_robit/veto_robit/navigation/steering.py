"""The speeds that follow a stretch of path, turn to a heading, or cover a distance."""

import math

import numpy as np

from veto_common.geometry import Floats, Pose, clamp
from veto_robit.model import Limits
from veto_robit.navigation.course import SPACING, Stretch
from veto_robit.safety.motion import Speed

BRAKING_SHARE = 0.5
TURN_SHARE = 0.75
"""Of the top turn rate in a bend; the rest is for corrections."""
SIDEWAYS_ACCEL = 0.6
LAG_S = 0.2
SHORTEST_AIM = 0.28
AIM_S = 0.55
CREEP = 0.15
SPEED_PER_SPARE = 3.5
"""Passing something 0.1 m away, the robot goes this many times 0.1 m/s."""
STAND_OFF = 0.35


def approach(left: float, top: float, decel: float) -> float:
    """The speed from which to come to rest after `left`, which is signed."""
    braking = BRAKING_SHARE * decel
    lag = braking * LAG_S
    return math.copysign(min(top, math.sqrt(lag**2 + 2 * braking * abs(left)) - lag), left)


def pace(stretch: Stretch, top: Speed, limits: Limits) -> float:
    """The speed that leaves time to slow for the bends, narrows and blockage ahead."""
    allowed = np.maximum(CREEP, SPEED_PER_SPARE * stretch.spare)
    if len(stretch.points) > 4:
        chords = stretch.points[2:] - stretch.points[:-2]
        headings = np.arctan2(chords[:, 1], chords[:, 0])
        turns = (headings[2:] - headings[:-2] + math.pi) % math.tau - math.pi
        bends = np.abs(turns) / (2 * SPACING) + 1e-6
        in_bends = np.minimum(TURN_SHARE * top.angular / bends, np.sqrt(SIDEWAYS_ACCEL / bends))
        allowed[2:-2] = np.minimum(allowed[2:-2], in_bends)
    run_up = np.maximum(np.arange(len(allowed)) * SPACING - SHORTEST_AIM, 0)
    speed = float(np.sqrt(allowed**2 + 2 * BRAKING_SHARE * limits.linear_decel * run_up).min())
    # What blocks the way may be a robot that needs its half of the distance to stop in.
    free = max(min(stretch.blocked_in, 100.0) - STAND_OFF, 0.0) / 2
    return min(speed, approach(free, top.linear, limits.linear_decel))


def aim(points: Floats, pose: Pose, speed: float) -> tuple[float, float]:
    """The distance and the bearing of the point to steer for."""
    reach = SHORTEST_AIM + AIM_S * max(speed - CREEP, 0)
    last_x = last_y = last = math.nan
    for x, y in points.tolist():
        distance = math.hypot(x - pose.x, y - pose.y)
        if distance >= reach and distance > last:
            share = clamp((reach - last) / (distance - last), 0, 1)
            x, y = last_x + share * (x - last_x), last_y + share * (y - last_y)
            break
        last_x, last_y, last = x, y, distance
    target = Pose(x, y).relative_to(pose)
    return math.hypot(target.x, target.y), math.atan2(target.y, target.x)


def pursue(distance: float, bearing: float, speed: float, top: Speed) -> Speed:
    """Along the arc through the point that is aimed for."""
    bend = 2 * math.sin(bearing) / max(distance, SHORTEST_AIM / 2)
    speed = min(speed, math.sqrt(SIDEWAYS_ACCEL / max(abs(bend), 1e-6)))
    return Speed(speed, speed * bend).capped(top)
