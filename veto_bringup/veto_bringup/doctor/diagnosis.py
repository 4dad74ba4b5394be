"""From a snapshot to findings, the problems first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from veto_bringup.doctor.finding import Finding
from veto_bringup.doctor.machine_checks import check_machine
from veto_bringup.doctor.robot_checks import RobotCheck
from veto_bringup.doctor.snapshot import Graph, Machine
from veto_bringup.doctor.topic_checks import check_topic
from veto_bringup.lab import Lab
from veto_bringup.plan import node_names
from veto_bringup.plan_machines import viewer_names
from veto_common.health import Level
from veto_robit.ros_driver.wiring import SHARED_TF, SHARED_TF_STATIC, TOPICS, Wiring, read_wiring

VIEWER = "/veto/viewer"


@dataclass(frozen=True)
class Diagnosis:
    running: bool
    findings: tuple[Finding, ...]

    @property
    def problems(self) -> int:
        return sum(finding.problem for finding in self.findings)


def ros_wirings(lab: Lab) -> list[Wiring]:
    return [read_wiring(robot.name, robot.options) for robot in lab.robots if robot.driver == "ros"]


def diagnose(lab: Lab, machine: Machine, graph: Graph) -> Diagnosis:
    planned, wirings = node_names(lab), ros_wirings(lab)
    running = machine.lab_started or any(node in graph.nodes for node in planned)
    viewer = f"/veto/{viewer_names(lab).get(lab.here)}" if lab.here else VIEWER
    findings = [
        *check_machine(lab, machine, viewer_runs=viewer in graph.nodes),
        *(found for wiring in wirings for found in RobotCheck(lab, wiring, graph).findings()),
        *(
            found
            for name in _lab_topics(lab, wirings, graph)
            for found in check_topic(name, graph.topic(name))
        ),
        *(_nodes(planned, graph) if running else ()),
    ]
    ordered = sorted(dict.fromkeys(findings), key=lambda finding: not finding.problem)
    return Diagnosis(running, tuple(ordered))


def _lab_topics(lab: Lab, wirings: Sequence[Wiring], graph: Graph) -> list[str]:
    tf = {
        namespace + topic
        for namespace in ("", *(wiring.namespace for wiring in wirings))
        for topic in (SHARED_TF, SHARED_TF_STATIC)
    }
    named = {"/map", *tf, *(getattr(wiring, key) for wiring in wirings for key in TOPICS)}
    prefixes = ("/veto/", *(f"/{robot.name}/" for robot in lab.robots))
    return [name for name in sorted(graph.topics) if name in named or name.startswith(prefixes)]


def _nodes(planned: Sequence[str], graph: Graph) -> Iterator[Finding]:
    counts = Counter(graph.nodes)
    if not any(counts[node] for node in planned):
        what = "A lab was started on this machine, but none of its nodes can be seen."
        fix = "Wait for it to start. Else check that a firewall does not block DDS."
        yield Finding("discovery", "ros", what, fix)
        return
    for node in planned:
        report = graph.reports.get(node)
        if not counts[node]:
            fix = "See the lab's terminal. Is this the file that the lab runs?"
            yield Finding("node_absent", node, "It has ended, or is frozen.", fix)
        elif report is None:
            what = "It does not report on /diagnostics: it is frozen, or has just died."
            yield Finding("node_silent", node, what, "Kill it; the lab starts it again.")
        elif report.level != Level.OK:
            what = f"It reports: {report.message.rstrip('.')}."
            code = "node_error" if report.level == Level.ERROR else "node_warning"
            fix = "Put that right; the node recovers by itself."
            yield Finding(code, node, what, fix, problem=report.level == Level.ERROR)
        if counts[node] > 1:
            what = "Two nodes have this name: two labs share the domain, or it has just restarted."
            yield Finding("node_twice", node, what, "Give each lab its own ROS_DOMAIN_ID.")
