"""The cues, as beeps from the robot's buzzer."""

from veto_robit.driver import Cue
from veto_robit_aria.arcos.commands import Command, command

# Pairs of a length in 20 ms and a half-period. The shorter is the higher, and 0 is a rest.
_TUNES = {
    Cue.HELLO: ((5, 60), (7, 40)),
    Cue.WARNING: ((8, 90), (4, 0), (8, 90), (4, 0), (8, 90)),
    Cue.ARRIVED: ((5, 60), (5, 48), (10, 40)),
}


def say(cue: Cue) -> bytes:
    return command(Command.SAY, b"".join(map(bytes, _TUNES[cue])))
