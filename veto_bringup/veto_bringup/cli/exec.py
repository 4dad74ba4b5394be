"""`veto exec`: runs a command in VETO's environment, in the caller's folder."""

import argparse
import os
import signal

from veto_bringup.cli.result import Result
from veto_common.errors import VetoError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("arguments", nargs="+", metavar="COMMAND", help="with its own arguments")


def run(args: argparse.Namespace) -> Result:
    if not args.arguments or not args.arguments[0]:
        raise VetoError("name a command to run, as in `veto exec python3`.")
    # Python ignores SIGPIPE, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(args.arguments[0], args.arguments)
    except OSError as error:
        raise VetoError(f"cannot run '{args.arguments[0]}': {error.strerror}.") from None
