"""The lab behind a study's viewer node. Each trial gets a fresh one; the pages stay connected."""

import contextlib
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from veto_bags.entries import Entry
from veto_bags.recorder import Recorder
from veto_bags.topics import message_of
from veto_bringup.lab.model import Lab
from veto_bringup.plan.processes import lab_processes
from veto_bringup.process import Plan, environment
from veto_bringup.run.supervisor import Child, end_all
from veto_common.ros import topics


class TrialLab:
    def __init__(self, folder: Path, recorder: Recorder) -> None:
        self.lab: Lab | None = None
        self.robots: Sequence[str] = ()
        self.is_used = False
        self._folder = folder
        self._recorder = recorder
        self._children: list[Child] = []
        self._ports = contextlib.ExitStack()
        self._waits: dict[str, str] = {}

    @property
    def awaited(self) -> str:
        """What keeps a trial from starting; empty when nothing does."""
        failed = (child.process.label for child in self._children if child.refused_to_start)
        if label := next(failed, ""):
            return f"{label}, which did not start. The terminal says why; then press Reset"
        return next(filter(None, self._waits.values()), "")

    def set_up(self, lab: Lab, robots: Sequence[str]) -> None:
        """`robots` are those that the participants drive."""
        if (lab, robots) == (self.lab, self.robots) and not self.is_used:
            return
        self.close()
        self._recorder.collect()
        self._recorder.forget()
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        own = replace(lab, seen_elsewhere=self._folder / "seen")
        processes = lab_processes(own, self._folder, self._ports).finished()
        plan = Plan(processes, environment(lab.network), self._folder)
        plan.write_parameters()
        self.lab, self.robots, self.is_used = lab, robots, False
        self._waits = {"online": robots[0], **{f"/{name}": name for name in robots}}
        self._waits["level"] = "the level"
        self._children.extend(Child(plan, process) for process in plan.processes)

    def watch(self, entries: Iterable[Entry]) -> None:
        for child in self._children:
            if not child.refused_to_start:
                child.keep_running(time.monotonic())
        if not self.lab or self.is_used:
            return
        for entry in entries:
            if entry.channel.topic == topics.LEVEL.name:
                self._waits["level"] = ""
            elif entry.channel.topic == topics.ROSTER.name:
                online = [e.info.name for e in message_of(entry, topics.ROSTER).robots if e.online]
                missing = [robot for robot in self.robots if robot not in online]
                self._waits["online"] = f"{missing[0]} to come online" if missing else ""
            elif entry.channel.topic == topics.TELEMETRY.name:
                state = message_of(entry, topics.TELEMETRY).state
                if state.name in self.robots:
                    unplaced = "" if state.localized else "it is not localised"
                    # Start lifts a stop.
                    trouble = ("" if state.stopped else state.hold_detail.rstrip(".")) or unplaced
                    self._waits[f"/{state.name}"] = trouble and f"{state.name} ({trouble})"

    def close(self) -> None:
        end_all(self._children)
        self._children = []
        self._ports.close()
