"""Spins one node at a fraction of the cost of rclpy's executor.

That executor builds its wait set anew for each callback, with an event handler or two for every
topic, which took three quarters of an idle lab's time. This keeps one wait set, runs plain timers
and subscriptions itself, and leaves all else to the executor.
"""

import contextlib
import time
from collections.abc import Container
from typing import Any

from rclpy.event_handler import EventHandler
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.waitable import NumberOfEntities

EXECUTOR_PERIOD_S = 0.25
"""How often the executor runs unasked, for QoS events and for coroutines that can go on."""
KINDS = ("subscription", "guard_condition", "timer", "client", "service")


class Spinner(SingleThreadedExecutor):
    def __init__(self, node: Node, plain: Container[object], ignored: Container[object]) -> None:
        """The `plain` timers and subscriptions have ordinary functions for callbacks."""
        super().__init__()
        self._node, self._plain, self._ignored = node, plain, ignored
        self._alarm = GuardCondition(None, None, self.context)
        self._entities: list[list[Any]] = []
        self._executor_at = 0.0
        self.add_node(node)

    def wake(self) -> None:
        self._alarm.trigger()

    def create_task(self, *arguments: Any, **options: Any) -> Any:
        task = super().create_task(*arguments, **options)
        self.wake()
        return task

    def step(self) -> None:
        """Waits for at most EXECUTOR_PERIOD_S."""
        needs_executor = False
        for entity in self._wait():
            if entity in self._plain:
                _run(entity)
            elif entity is not self._alarm and isinstance(entity, GuardCondition):
                entity.callback()
            else:
                needs_executor = True
        if needs_executor:
            self._run_executor()
        # A second turn lets a coroutine go on at once, if the first has given what it awaits.
        if needs_executor or time.monotonic() >= self._executor_at:
            self._run_executor()

    def _wait(self) -> list[Any]:
        node = self._node
        groups = node.subscriptions, node.guards, node.timers, node.clients, node.services
        if (entities := [list(group) for group in (*groups, node.waitables)]) != self._entities:
            self._gather(entities)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        for waitable in self._waitables:
            waitable.add_to_wait_set(wait_set)
        wait_set.wait(int(max(0.0, self._executor_at - time.monotonic()) * 1e9))
        pointers = [pointer for kind in KINDS for pointer in wait_set.get_ready_entities(kind)]
        # What has no entry is part of a waitable.
        return [self._by_pointer.get(pointer) for pointer in pointers]

    def _gather(self, entities: list[list[Any]]) -> None:
        self._entities = entities
        *groups, waitables = ([e for e in group if e not in self._ignored] for group in entities)
        groups[KINDS.index("guard_condition")].append(self._alarm)
        self._waitables = [each for each in waitables if not isinstance(each, EventHandler)]
        count = NumberOfEntities(*map(len, groups))
        for waitable in self._waitables:
            count += waitable.get_num_entities()
        sizes = count.num_subscriptions, count.num_guard_conditions, count.num_timers
        more = count.num_clients, count.num_services, count.num_events
        self._wait_set = rclpy_implementation.WaitSet(*sizes, *more, self.context.handle)
        self._additions = [
            (getattr(self._wait_set, f"add_{kind}"), entity.handle)
            for kind, group in zip(KINDS, groups, strict=True)
            for entity in group
        ]
        self._by_pointer = {entity.handle.pointer: entity for group in groups for entity in group}

    def _run_executor(self) -> None:
        self._executor_at = time.monotonic() + EXECUTOR_PERIOD_S
        with contextlib.suppress(TimeoutException):
            while True:
                task = self.wait_for_ready_callbacks(timeout_sec=0)[0]
                task()
                if error := task.exception():
                    raise error


def _run(entity: Any) -> None:
    handle = entity.handle
    if hasattr(entity, "msg_type"):
        if (taken := handle.take_message(entity.msg_type, entity.raw)) is not None:
            entity.callback(taken[0])
    elif handle.is_timer_ready():
        handle.call_timer()
        entity.callback()
