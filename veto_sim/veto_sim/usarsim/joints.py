"""A hinge that takes orders of position, speed or torque."""

from enum import IntEnum

from veto_common.geometry import clamp
from veto_robit.model_parts import JointSpec

RESPONSE_S = 0.1
"""Friction grows with speed, so a steady torque gives a steady speed after about this long."""


class Order(IntEnum):
    ANGLE = 0
    SPEED = 1
    TORQUE = 2


class Joint:
    """In radians, seconds and N m."""

    def __init__(self, spec: JointSpec) -> None:
        self.spec = spec
        self.angle = self.speed = self.torque = 0.0
        self._order = Order.ANGLE, 0.0

    def obey(self, order: Order, value: float, is_relative: bool = False) -> None:
        """A relative order adds to the last one of its kind, or else to what the joint does now."""
        spec, (last, target) = self.spec, self._order
        if is_relative:
            value += target if last is order else (self.angle, self.speed, self.torque)[order]
        high = (spec.highest, spec.top_speed, spec.top_torque)[order]
        self._order = order, clamp(value, spec.lowest if order is Order.ANGLE else -high, high)

    def step(self, seconds: float) -> None:
        spec, (order, target) = self.spec, self._order
        friction = spec.top_torque / spec.top_speed
        if order is Order.TORQUE:
            self.speed += (target / friction - self.speed) * min(1.0, seconds / RESPONSE_S)
        elif order is Order.SPEED:
            self.speed = target
        elif seconds:
            self.speed = clamp((target - self.angle) / seconds, -spec.top_speed, spec.top_speed)
        free = self.angle + self.speed * seconds
        self.angle = clamp(free, spec.lowest, spec.highest)
        self.speed *= self.angle == free
        self.torque = target if order is Order.TORQUE else self.speed * friction
