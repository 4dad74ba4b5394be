"""A rehearsal: scripted operators go through a study over the operator protocol.

They know where the targets are and answer at random. Their results say nothing about people.
"""

import asyncio
import contextlib
import random
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import Future

from veto_bringup.announce import wait_until_ready
from veto_bringup.study.scripted_driver import drive_trial
from veto_bringup.study.settings import Setting
from veto_teleop_vr import protocol
from veto_teleop_vr.client import Client, LabError, connect
from veto_teleop_vr.dialling import pair

PATIENCE_S = 120.0


def rehearse(url: str, settings: Mapping[str, Setting], count: int, seed: int) -> Future[None]:
    """On a thread of its own."""
    outcome = Future[None]()

    def run() -> None:
        try:
            outcome.set_result(asyncio.run(_rehearse(url, settings, count, seed)))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="rehearsal", daemon=True).start()
    return outcome


async def conduct(experimenter: Client, action: protocol.StudyAction, subject: str = "") -> None:
    """Waits until the study offers that action."""
    await experimenter.until(lambda: _offers(experimenter, action), f"{action}", PATIENCE_S)
    await experimenter.request(lambda n: protocol.Conduct(n, action, subject), PATIENCE_S)


async def take_part(
    experimenter: Client, participant: Client, settings: Mapping[str, Setting], dice: random.Random
) -> None:
    """Through the selected participant's present visit."""
    await participant.until(lambda: _phase(participant) not in ("idle", "resting"), "the visit")
    while (trial := participant.newest(protocol.Trial)) and trial.phase != "resting":
        if trial.phase == "asking":
            await _answer(participant, trial, dice.choice(trial.choices or ["Scripted."]))
        elif trial.phase == "ready":
            await conduct(experimenter, "start")
            await participant.until(lambda: _phase(participant) == "running", "the start", 60)
            await drive_trial(participant, settings[trial.title], dice)
        else:
            await participant.next_frame()


async def _rehearse(url: str, settings: Mapping[str, Setting], count: int, seed: int) -> None:
    await wait_until_ready(url, [])
    async with connect(url, "Scripted experimenter") as experimenter:
        invited = await pair(url, (await experimenter.invite()).code)
        async with connect(invited) as participant:
            for _ in range(count):
                await conduct(experimenter, "enrol", "scripted")
                await participant.until(lambda: _phase(participant) != "idle", "the enrolment")
                name = await participant.until(lambda: _name(participant), "an id")
                dice = random.Random(f"{seed} {name}")
                while True:
                    await take_part(experimenter, participant, settings, dice)
                    await experimenter.until(lambda: _offers(experimenter, "enrol"), "the end")
                    if not _offers(experimenter, "visit"):
                        break
                    await conduct(experimenter, "visit")
                await conduct(experimenter, "leave")
                await participant.until(lambda: _phase(participant) == "idle", "the farewell")
                print(f"veto: scripted operator {name} has finished.", file=sys.stderr)


async def _answer(participant: Client, trial: protocol.Trial, answer: str) -> None:
    await participant.request(lambda n: protocol.AnswerQuestion(n, trial.question, answer), 60)
    with contextlib.suppress(LabError):
        await participant.until(lambda: participant.newest(protocol.Trial) != trial, "a question")


def _offers(experimenter: Client, action: str) -> bool:
    console = experimenter.newest(protocol.Console)
    return bool(console and action in console.actions)


def _phase(participant: Client) -> str:
    trial = participant.newest(protocol.Trial)
    return trial.phase if trial else "idle"


def _name(participant: Client) -> str:
    trial = participant.newest(protocol.Trial)
    return trial.participant if trial else ""
