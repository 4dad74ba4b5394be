"""Runs Fast DDS's discovery server, through which the machines of a lab find each other."""

import argparse
import os
import shutil
import socket
import sys

from veto_common.errors import BAD_INPUT_EXIT

PROGRAM = "fast-discovery-server"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", metavar="HOST:PORT")
    host, _, port = parser.parse_known_args()[0].server.partition(":")
    if not (program := shutil.which(PROGRAM)):
        return _refuse(f"{PROGRAM} is not installed; it comes with rmw_fastrtps_cpp.")
    try:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind((host, int(port)))
            own = probe.getsockname()[0]
    except OSError as error:
        return _refuse(
            f"the discovery server cannot listen on {host} port {port} ({error.strerror}); "
            "is that this machine's address, and is no other lab using the port?"
        )
    # It would otherwise look for a server itself.
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return os.execv(program, [program, "-i", "0", "-l", own, "-p", port])


def _refuse(cause: str) -> int:
    print(f"veto: {cause}", file=sys.stderr)
    return BAD_INPUT_EXIT
