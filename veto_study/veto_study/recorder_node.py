"""Records a lab as a rosbag2."""

import os
from pathlib import Path

from veto_common.errors import VetoError
from veto_common.health import Health, Level
from veto_common.ros.node import VetoNode, run_node
from veto_study.bag.writer import Spooler
from veto_study.recorder import POLL_S, Recorder

NICENESS = 5


class RecorderNode(VetoNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._folder = self.setting("folder", "", "The bag's folder")
        robots = self.list_setting("robots", [""], "The robots whose own topics are recorded")
        if not self._folder:
            raise VetoError("the recorder needs the parameter folder.")
        self._bag = Spooler(Path(self._folder))
        self._recorder = Recorder(self, [robot for robot in robots if robot])
        self._trouble = ""
        self.every(POLL_S, self._record)
        os.nice(NICENESS)

    def health(self) -> Health:
        values = {"messages": self._bag.written, "lost": self._bag.lost}
        if self._bag.trouble:
            return Health(Level.ERROR, f"Not recording: {self._bag.trouble}", values)
        return Health(Level.OK, f"Recording to {self._folder}", values)

    def close(self) -> None:
        self._record()
        self._bag.close()

    def _record(self) -> None:
        self._bag.put(self._recorder.collect())
        if (trouble := self._bag.trouble) != self._trouble:
            self._trouble = trouble
            if trouble:
                self.log.error(f"{trouble}; {self._folder} is whole, and waits for room.")
            else:
                self.log.warning(f"Recording again, after losing {self._bag.lost:,} messages.")


def main() -> int:
    return run_node(RecorderNode)
