"""Builds the packages with colcon, and again when they change."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from runtime import prerequisites
from runtime.layout import Layout
from runtime.steps import Stamps, fingerprint, run

NOT_SOURCE = {"__pycache__", "node_modules", "test"}


def ensure_built(layout: Layout, stamps: Stamps) -> None:
    packages = _packages(layout)
    wanted = {package.name: build_fingerprint(package) for package in packages}
    stale = [name for name, value in wanted.items() if stamps.get(name) != value]
    if stale:
        prerequisites.check(layout)
        for name in stale:
            # An interrupted build can leave half-written objects that look up to date.
            if stamps.get(name) is None:
                shutil.rmtree(layout.build / name, ignore_errors=True)
            stamps.clear(name)
        with _head_start(layout, packages) if "veto_msgs" in stale else contextlib.nullcontext():
            _colcon_build(layout, packages, stale)
        for name in stale:
            stamps.set(name, wanted[name])
    _ensure_kernels_compiled(layout, stamps, packages)


def build_fingerprint(package: Path) -> str:
    """Modules are linked into the install, so only their names matter."""
    parts: list[str | Path] = []
    for path in _sources(package):
        parts.append(str(path.relative_to(package)))
        if path.suffix != ".py" or path.name == "setup.py":
            parts.append(path)
    return fingerprint(parts)


def _packages(layout: Layout) -> list[Path]:
    packages = sorted(manifest.parent for manifest in layout.root.glob("veto_*/package.xml"))
    if layout.sourced_ros is None:
        packages.append(layout.root / "runtime" / "tf2_msgs")
    return packages


def _sources(package: Path) -> Iterator[Path]:
    for folder, children, files in os.walk(package):
        children[:] = sorted(
            child
            for child in children
            if child not in NOT_SOURCE and not child.startswith(".") and ".egg-" not in child
        )
        yield from (Path(folder, name) for name in sorted(files) if not name.startswith("."))


def _colcon_build(layout: Layout, packages: list[Path], stale: list[str]) -> None:
    command: list[str | Path] = [layout.python, "-m", "colcon", "--log-base", os.devnull, "build"]
    command += ["--base-paths", *packages, "--packages-select", *stale]
    command += ["--build-base", layout.build, "--install-base", layout.install]
    command += ["--merge-install", "--symlink-install"]
    command += ["--event-handlers", "desktop_notification-", "console_cohesion+"]
    command += ["--cmake-args", "-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={layout.python}"]
    if layout.sourced_ros is None:
        command += ["-DVETO_UNITY_BUILD=ON", "--no-warn-unused-cli"]
    what = f"{len(stale)} packages" if len(stale) > 2 else " and ".join(stale)
    log = layout.home / "colcon.log"
    env = layout.base_environment()
    # Otherwise colcon warns, wrongly, that the wheels' prefix is none.
    env["COLCON_LOG_LEVEL"] = "error"
    run(f"building {what}", command, env, log, layout.root)


@contextlib.contextmanager
def _head_start(layout: Layout, packages: list[Path]) -> Iterator[None]:
    """The messages' build leaves a core idle, and the kernels need no messages. Should this fail,
    the proper step says why."""
    env = layout.base_environment()
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [*map(str, packages), env.get("PYTHONPATH")]))
    script = "from veto_bringup.warm_up import compile_kernels; compile_kernels()"
    command = [str(layout.python), "-P", "-c", script]
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as compiling:
        try:
            yield
        except BaseException:
            compiling.terminate()
            raise


def _ensure_kernels_compiled(layout: Layout, stamps: Stamps, packages: list[Path]) -> None:
    """Fill numba's cache now, so that no robot waits for the compiler."""
    modules = (path for package in packages for path in _sources(package) if path.suffix == ".py")
    kernels = [path for path in modules if b"numba" in path.read_bytes()]
    # numba's cache goes by the time of a file, not by its contents.
    wanted = fingerprint(f"{path} {path.stat().st_mtime_ns}" for path in kernels)
    if stamps.get("kernels") != wanted:
        command = layout.in_workspace(layout.python, "-P", "-m", "veto_bringup.warm_up")
        log = layout.home / "kernels.log"
        run("compiling kernels and bytecode", command, layout.base_environment(), log, layout.root)
        stamps.set("kernels", wanted)
