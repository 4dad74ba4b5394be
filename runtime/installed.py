"""The `veto` command of a wheel. It runs a copy of the sources that the user may write to.

ROS packages are built where they run, so the wheel holds what a checkout does. The copy lives in
the user's cache, and an upgrade changes only the files that differ, so that little is rebuilt.
"""

import fcntl
import hashlib
import os
import shutil
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1]
LISTING = ".files"


def main() -> int:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    copy = cache / "veto" / hashlib.sha256(bytes(SOURCES)).hexdigest()[:12]
    try:
        mirror(SOURCES, copy)
    except OSError as error:
        sys.exit(f"veto: cannot write {copy} ({error.strerror}); set XDG_CACHE_HOME elsewhere.")
    return os.execv(sys.executable, [sys.executable, str(copy / "veto"), *sys.argv[1:]])


def mirror(sources: Path, copy: Path) -> None:
    copy.mkdir(parents=True, exist_ok=True)
    files = (p for p in sources.rglob("*") if "__pycache__" not in p.parts and p.is_file())
    names = {str(path.relative_to(sources)) for path in files}
    with (copy / LISTING).open("a+") as listing:
        fcntl.flock(listing, fcntl.LOCK_EX)
        listing.seek(0)
        for gone in set(listing.read().splitlines()) - names:
            (copy / gone).unlink(missing_ok=True)
        listing.truncate(0)
        listing.write("\n".join(names))
        listing.flush()
        for name in names:
            source, target = sources / name, copy / name
            if not target.exists() or target.read_bytes() != source.read_bytes():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, target)
