"""Starting, restarting and ending a lab."""

import asyncio
import json
import math
import os
import signal
from pathlib import Path

import pytest

from veto_teleop_vr.client import connect


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_process_that_dies_is_reported_and_restarted(start_lab, office_lab, veto, wait_until):
    lab = start_lab(office_lab())
    assert veto("drive", lab.url, "rosie", "--linear", 0.4, "--seconds", 2).returncode == 0

    async def stop_and_kill():
        async with connect(lab.url) as client:
            await client.stop("rosie")
            await client.until(lambda: client.states["rosie"].stopped, "the stop")
            beacon = client.states["rosie"].beacon
            os.kill(lab.children()["rosie"], signal.SIGKILL)

            def reborn():
                state = client.states["rosie"]
                return abs(state.beacon - beacon) > 600 and state.localized and state

            return await client.until(reborn, "rosie to return", 60)

    state = asyncio.run(stop_and_kill())
    assert "veto: rosie died (signal 9); restarting it." in lab.log
    assert state.stopped
    assert math.dist((state.x, state.y), lab.true_pose("rosie")[:2]) < 0.2

    children = lab.children().values()
    assert lab.close() == 0
    assert not any(map(is_running, children))
    assert "Traceback" not in lab.log


def test_nothing_outlives_a_killed_supervisor(start_lab, office_lab, wait_until):
    lab = start_lab(office_lab())
    children = lab.children().values()
    lab.process.kill()
    wait_until(lambda: not any(map(is_running, children)), "the nodes to end")


@pytest.mark.parametrize("name", ["aria/maps/columbia.map", "maps/willow/*.yaml"])
def test_the_demo_runs_on_a_real_map(start_lab, shared_data, veto, name):
    lab = start_lab(["demo", "--no-open", "--port", 0, "--map", next(shared_data.glob(name))])

    async def poses():
        async with connect(lab.url) as client:
            return [await client.next_state(robot) for robot in ("rosie", "piper")]

    for state in asyncio.run(poses()):
        assert math.dist((state.x, state.y), lab.true_pose(state.robot)[:2]) < 0.15
    assert lab.close() == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        ("2D-Map\nNumLines: 2\nLINES\n0 0 1000 0\n0 0 10", "bad.map:5"),
        ("<html></html>", "bad.map"),
    ],
)
def test_a_bad_map_gives_one_error(veto, tmp_path, content, message):
    if content:
        (tmp_path / "bad.map").write_text(content)
    done = veto("demo", "--no-open", "--map", tmp_path / "bad.map")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


def test_check_reports_a_good_lab_and_a_bad_one(veto, office_lab, tmp_path):
    (tmp_path / "lab.yaml").write_text(office_lab())
    report = json.loads(veto("check", "lab.yaml", "--json", cwd=tmp_path).stdout)
    assert list(report["robots"]) == ["rosie", "piper"]
    (tmp_path / "lab.yaml").write_text(office_lab().replace("robots:", "robot:"))
    done = veto("check", "lab.yaml", "--json", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("veto: lab.yaml:5: unknown key 'robot'")


def test_exec_keeps_the_folder_the_arguments_and_the_status(veto, tmp_path):
    script = "import os, sys, veto_common; print(os.getcwd(), sys.argv[1]); sys.exit(7)"
    done = veto("exec", "python3", "-c", script, "--help", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (7, f"{tmp_path} --help\n")
