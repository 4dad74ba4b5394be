"""The virtual environment: locked libraries, the ROS wheels, and the tools that tests need."""

import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

from runtime import prerequisites
from runtime.layout import Layout
from runtime.steps import Stamps, fingerprint, run

# The wheels' CMake exports name the include folders of the machine that built them.
BUILDER_NUMPY = re.compile(r"/opt/python/[^/;\"]+/lib/[^;\"]*/numpy/_?core/include")
BUILDER_PYTHON = re.compile(r"/opt/python/[^/;\"]+/include/python[\d.]+")


def ensure_libraries(layout: Layout, stamps: Stamps) -> None:
    locks = [layout.lock("app")] + ([] if layout.sourced_ros else [layout.lock("ros")])
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    wanted = fingerprint([str(layout.root), version, *locks])
    if stamps.get("libraries") == wanted and layout.python.exists():
        return
    prerequisites.check(layout)
    print("veto: first run: setting up, which takes a few minutes.", file=sys.stderr)
    # Everything else was built against the old environment. The stamps go first.
    for folder in (layout.home / "stamps", layout.venv, layout.build, layout.install):
        shutil.rmtree(folder, ignore_errors=True)
    shared = ["--system-site-packages"] if layout.sourced_ros else []
    create = [sys.executable, "-m", "venv", *shared, str(layout.venv)]
    run("creating the environment", create, os.environ, layout.home / "venv.log", layout.root)
    _pip_install(layout, "installing the locked libraries", locks)
    if layout.sourced_ros is None:
        repair_cmake_exports(layout.venv / "share", layout.site_packages / "numpy/_core/include")
    stamps.set("libraries", wanted)


def ensure_test_tools(layout: Layout, stamps: Stamps) -> None:
    wanted = fingerprint([layout.lock("dev"), layout.web / "package-lock.json"])
    if stamps.get("test-tools") == wanted and (layout.web / "node_modules").exists():
        return
    # Without a stamp pip may have been interrupted half way through a package.
    stamps.clear("test-tools")
    _pip_install(layout, "installing the test tools", [layout.lock("dev")], "--ignore-installed")
    log = layout.home / "npm.log"
    run("installing the web client's test tools", ["npm", "ci"], os.environ, log, layout.web)
    stamps.set("test-tools", wanted)


def repair_cmake_exports(share: Path, numpy_include: Path) -> None:
    python_include = sysconfig.get_path("include")
    for export in share.glob("*/cmake/*.cmake"):
        text = export.read_text()
        repaired = BUILDER_NUMPY.sub(lambda _: str(numpy_include), text)
        repaired = BUILDER_PYTHON.sub(lambda _: python_include, repaired)
        if repaired != text:
            export.write_text(repaired)


def _pip_install(layout: Layout, title: str, locks: list[Path], *flags: str) -> None:
    command: list[str | Path] = [layout.python, "-m", "pip", "install", "--require-hashes"]
    command += ["--no-deps", "--no-compile", "--disable-pip-version-check", *flags]
    for lock in locks:
        command += ["--requirement", lock]
    run(title, command, layout.base_environment(), layout.home / "pip.log", layout.root)
