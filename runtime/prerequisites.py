"""What must be on the machine before set-up starts, each with its install command."""

import importlib.util
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from runtime.layout import PYTHON, Layout
from runtime.steps import SetupError

OLDEST_NODE = 18
NEWEST_WHEEL_PYTHON = (3, 13)


def check(layout: Layout) -> None:
    if layout.sourced_ros is None:
        _check_wheels_exist()
    missing = missing_packages()
    if missing:
        raise SetupError(
            f"set-up needs {', '.join(missing)}; "
            f"install with: sudo apt install {' '.join(missing.values())}"
        )
    version = subprocess.run(["node", "--version"], capture_output=True, text=True, check=False)
    major = version.stdout.strip().lstrip("v").partition(".")[0]
    if not major.isdigit() or int(major) < OLDEST_NODE:
        raise SetupError(
            f"set-up needs Node.js {OLDEST_NODE} or newer, and found '{version.stdout.strip()}'; "
            "install with: sudo snap install node --classic"
        )


def missing_packages() -> dict[str, str]:
    """Map each missing prerequisite to its Debian and Ubuntu package."""
    headers = Path(sysconfig.get_path("include")) / "Python.h"
    wanted = [
        ("a C++ compiler", "g++", shutil.which("c++")),
        ("make", "make", shutil.which("make")),
        ("Node.js", "nodejs", shutil.which("node")),
        ("npm", "npm", shutil.which("npm")),
        ("Python's headers", f"{PYTHON}-dev", headers.exists()),
        ("Python's venv module", f"{PYTHON}-venv", importlib.util.find_spec("ensurepip")),
    ]
    return {what: package for what, package, found in wanted if not found}


def _check_wheels_exist() -> None:
    machine = f"{platform.system()} {platform.machine()}"
    if machine != "Linux x86_64":
        raise SetupError(
            f"the ROS 2 wheels exist only for Linux x86_64, not {machine}; "
            "install ROS 2 Jazzy or later and source its setup.bash first."
        )
    if sys.version_info[:2] > NEWEST_WHEEL_PYTHON:
        raise SetupError(
            f"the ROS 2 wheels do not exist for {PYTHON}; "
            "run `python3.12 veto ...`, or source a ROS 2 installation."
        )
