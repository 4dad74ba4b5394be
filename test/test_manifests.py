"""Each package.xml declares exactly what its package imports."""

import ast
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = sorted(
    path.parent for path in ROOT.glob("veto_*/veto_*") if path.name == path.parent.name
)
SAME_NAME = (
    "aiohttp cryptography hypothesis matplotlib numpy pytest qrcode rich scipy serial shapely"
)
ROSDEP = {name: f"python3-{name}" for name in (*SAME_NAME.split(), "uvloop", "yaml")}
ROSDEP |= {"cv2": "python3-opencv", "PIL": "python3-pil", "bs4": "python3-bs4"}
ROSDEP |= {"urdf_parser_py": "urdfdom_py"}
PIP = {
    name: name for name in ["c3d", "ezc3d", "lz4", "mcap", "msgspec", "numba", "rosbags", "trimesh"]
}
PIP |= {"backports": "backports.zstd", "clips": "clipspy", "collada": "pycollada"}
PIP |= {"aioquic": "aioquic", "zenoh": "eclipse-zenoh", "huggingface_hub": "huggingface-hub"}
PIP |= {name: name for name in ("llvmlite", "onnx", "onnxruntime", "safetensors")}
"""rosdep cannot install these on Ubuntu 24.04."""
UNDECLARED = {*sys.stdlib_module_names, "compression", "benchmarks", "soar_sml", "cupy"}
"""The last two are optional extras."""
WITHOUT_IMPORT = {"veto_bringup": {"veto_robit_aria"}, "veto_description": {"collada"}}
"""The demo's driver is found by its entry point, and trimesh reads DAE files with pycollada."""


def imported(folder):
    names = set()
    for file in folder.rglob("*.py"):
        names |= set(re.findall(r'import_module\("(\w+)', text := file.read_text()))
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module)
    own = {folder.parent.name, *(helper.stem for helper in ROOT.glob("veto_*/test/*.py"))}
    return {name.partition(".")[0] for name in names} - own - UNDECLARED


def needs(package):
    """By the tag that declares them."""
    running = imported(package / package.name) | WITHOUT_IMPORT.get(package.name, set())
    running |= imported(package / "launch")
    testing = imported(package / "test") - running
    if (package / "CMakeLists.txt").exists():
        testing.add("ament_cmake_pytest")
    if running & PIP.keys():
        running.add("veto_libraries")
    return {
        "exec_depend": {ROSDEP.get(name, name) for name in running - PIP.keys()},
        "test_depend": {ROSDEP.get(name, name) for name in testing - PIP.keys()},
        "pip_depend": {PIP[name] for name in running & PIP.keys()},
        "pip_test_depend": {PIP[name] for name in testing & PIP.keys()},
    }


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_the_manifest_is_exact(package):
    manifest, wanted = ElementTree.parse(package / "package.xml"), needs(package)
    assert {tag: {each.text for each in manifest.iter(tag)} for tag in wanted} == wanted


def test_what_rosdep_lacks_is_in_the_requirements():
    text = "".join(path.read_text() for path in ROOT.glob("requirements*.txt"))
    assert set(PIP.values()) <= set(re.findall(r"^[\w.-]+", text, re.MULTILINE))
