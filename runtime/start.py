"""Brings the runtime up to date, then hands over to the `veto` command."""

import fcntl
import os
import sys

from runtime import environment, workspace
from runtime.layout import Layout
from runtime.steps import SetupError, Stamps

NEED_TEST_TOOLS = {"test", "bench"}
INTERRUPTED = 130


def main(arguments: list[str]) -> int:
    layout = Layout.discover()
    # Inside the environment (under `veto exec` or `veto test`) it is all done already.
    if os.environ.get("VETO_ROOT") == str(layout.root):
        python = os.path.join(os.environ["VIRTUAL_ENV"], "bin", "python")
        os.execv(python, [python, "-P", "-m", "veto_bringup", *arguments])
    try:
        _set_up(layout, with_test_tools=bool(NEED_TEST_TOOLS.intersection(arguments[:1])))
    except (SetupError, OSError) as error:
        print(f"veto: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nveto: set-up was interrupted; run the command again to go on.", file=sys.stderr)
        return INTERRUPTED
    # -P keeps the caller's folder, whose names may shadow our packages, off the import path.
    command = layout.in_workspace(layout.python, "-P", "-m", "veto_bringup", *arguments)
    env = {**layout.base_environment(), "VETO_ROOT": str(layout.root)}
    return os.execvpe(command[0], command, env)


def _set_up(layout: Layout, with_test_tools: bool) -> None:
    layout.home.mkdir(parents=True, exist_ok=True)
    stamps = Stamps(layout.home / "stamps")
    with (layout.home / "set-up.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("veto: waiting for another veto to finish setting up ...", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        environment.ensure_libraries(layout, stamps)
        if with_test_tools:
            environment.ensure_test_tools(layout, stamps)
        workspace.ensure_built(layout, stamps)
