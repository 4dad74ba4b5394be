"""People whom motion capture tracks, and calibrating headsets against it."""

import math
import time
from typing import Any

import numpy as np

from veto_common.ros import convert, topics
from veto_msgs.srv import Calibrate
from veto_teleop_vr import protocol
from veto_teleop_vr.access.rate import Rates
from veto_teleop_vr.head_trail import HeadTrail
from veto_teleop_vr.hub import check_role
from veto_teleop_vr.person_messages import MM
from veto_teleop_vr.refusal import RequestError
from veto_teleop_vr.session import Session
from veto_teleop_vr.viewer import Viewer, call

SILENCE_S = 0.6
SPANS_S = {"motion": 8.0, "t_pose": 1.0, "check": 1.5, "align": 0.0}
SOLVING_PATIENCE_S = 30.0
PER_SECOND, AT_ONCE = 2.0, 6
PARTS = protocol.TrackedPerson.__struct_fields__[1:7]
UNITS = (MM,) * 3 + (protocol.QUATERNION_UNIT,) * 4


def install(viewer: Viewer) -> None:
    hub, heard_at = viewer.hub, math.inf

    def on_tracked(message: Any) -> None:
        nonlocal heard_at
        heard_at = time.monotonic()
        hub.post([_tracked(message)])

    def on_heartbeat(now: float) -> None:
        nonlocal heard_at
        if now - heard_at > SILENCE_S:
            heard_at = math.inf
            hub.board.post(protocol.Tracked([], []))

    viewer.subscribe(topics.TRACKED, on_tracked)
    hub.on_heartbeat.append(on_heartbeat)
    Calibrator(viewer)


class Calibrator:
    def __init__(self, viewer: Viewer) -> None:
        self._hub, self._clock = viewer.hub, viewer.node.get_clock()
        self._service = viewer.node.create_client(Calibrate, topics.CALIBRATE_SERVICE)
        self._trails: dict[Session, HeadTrail] = {}
        self._rates = Rates(PER_SECOND, AT_ONCE)
        self._hub.handle(protocol.HeadPoses, self._on_poses, "observer")
        self._hub.handle(protocol.Calibrate, self._calibrate, "observer")
        self._hub.on_leave.append(self._forget)

    def _forget(self, session: Session) -> None:
        self._trails.pop(session, None)

    def _now(self) -> float:
        return float(self._clock.now().nanoseconds * 1e-9)

    def _on_poses(self, session: Session, message: protocol.HeadPoses) -> None:
        rows = [(s.milliseconds, s.x, s.y, s.z, s.qx, s.qy, s.qz, s.qw) for s in message.samples]
        trail = self._trails.setdefault(session, HeadTrail())
        trail.extend(np.array(rows) / (1000, *UNITS), self._now())

    async def _calibrate(self, session: Session, order: protocol.Calibrate) -> str:
        if order.method != "check":
            check_role(session, "operator")
        if not self._hub.board.newest((protocol.Tracked, "")):
            raise RequestError("This lab has no motion capture.")
        if not self._rates.of(session.operator_id).use(time.monotonic()):
            raise RequestError("That is too much at once. Wait a moment.")
        rows = self._trails.get(session, HeadTrail()).since(self._now() - SPANS_S[order.method])
        name, samples = order.name.replace("\0", ""), rows.ravel().tolist()
        asked = Calibrate.Request(action=order.method, name=name, samples=samples)
        found = await call(self._service, asked, "Motion capture", SOLVING_PATIENCE_S)
        if not found.ok:
            raise RequestError(found.reason)
        if order.method != "align":
            fit = (None if math.isnan(n) else n for n in (found.residual_m, found.residual_deg))
            transform = list(found.room_from_vicon)
            self._hub.send(session, protocol.Calibration(found.person, transform, *fit))
        return str(found.reason)


def _tracked(message: Any) -> protocol.Tracked:
    people: dict[str, protocol.TrackedPerson] = {}
    rows = convert.rows_from(message.poses, len(UNITS)) * UNITS
    columns = (message.names, message.parts, rows.tolist(), message.predicted)
    for name, part, row, is_predicted in zip(*columns, strict=False):
        if part in PARTS and all(abs(number) < protocol.MAX_MILLIMETRES for number in row):
            person = people.setdefault(name, protocol.TrackedPerson(name))
            setattr(person, part, protocol.Stance(*map(round, row)))
            person.is_predicted |= bool(is_predicted) and part == "head"
    return protocol.Tracked(list(people.values()), list(message.map_from_vicon))
