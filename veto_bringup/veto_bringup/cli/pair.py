"""`veto pair`: gets a new pairing code from a running lab."""

import argparse
import asyncio
import sys

from veto_bringup.cli.result import Result
from veto_teleop_vr import protocol
from veto_teleop_vr.access.invitation import for_terminal
from veto_teleop_vr.access.keys import ROLES
from veto_teleop_vr.client import connect


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="the link that the lab printed")
    parser.add_argument("--role", choices=ROLES, default="operator", help="of those who use it")


def run(args: argparse.Namespace) -> Result:
    invited = asyncio.run(_invite(args.url, args.role))
    facts = {name: getattr(invited, name) for name in ("address", "code", "role", "seconds")}
    return Result(for_terminal(invited, sys.stdout.isatty()), facts)


async def _invite(url: str, role: protocol.Role) -> protocol.Invitation:
    async with connect(url, "veto pair") as lab:
        return await lab.invite(role)
