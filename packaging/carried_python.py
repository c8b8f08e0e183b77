"""A relocatable CPython from conda-forge, less what scoring has no use for."""

import json
import re
import subprocess
import tarfile
from collections.abc import Callable
from pathlib import Path

from parts import Part

VERSION = "3.11"
# OpenSSL reads its settings from the prefix that it was given, so that must be a path that no user can create.
_NOWHERE = "/nonexistent"
_UNUSED_PACKAGES = {
    *("pip", "setuptools", "wheel", "packaging", "ld_impl_linux-64", "zstd", "libpython"),
    *("tk", "ncurses", "readline", "ca-certificates", "tzdata"),
}
_UNUSED_FILES = re.compile(
    r"(include|share|man|etc|ssl|compiler_compat)/|bin/(?!python[\d.]*$)|lib/(pkgconfig|cmake)/|.*(\.a$|/__pycache__/)"
    r"|lib/lib(atomic|itm|quadmath)|lib/python[\d.]+/(config-|ensurepip|idlelib|lib2to3|test/|tkinter|turtle|curses)"
    r"|.*/lib-dynload/(_tkinter|_curses|readline|_test|_xx|xx)"
)


def fetch_python(folder: Path) -> Path:
    """libstdc++ comes too, so that the C library is all that the workstation must supply."""
    settings = ["--yes", "--quiet", "--no-pyc", "--always-copy", "--override-channels", "--channel", "conda-forge"]
    places = ["--prefix", str(folder), "--relocate-prefix", _NOWHERE]
    subprocess.run(["micromamba", "create", *settings, *places, f"python={VERSION}", "libstdcxx", "pip"], check=True)
    return folder / "bin" / "python3"


def pack_python(folder: Path, target: Path, normalise: Callable[[tarfile.TarInfo], tarfile.TarInfo]) -> list[Part]:
    """One tar, so that its links are covered by a hash too."""
    records = [json.loads(path.read_bytes()) for path in sorted(folder.glob("conda-meta/*.json"))]
    parts = []
    with tarfile.open(target, "w") as tar:
        for record in records:
            if record["name"] in _UNUSED_PACKAGES:
                continue
            for name in record["files"]:
                if not _UNUSED_FILES.match(name):
                    tar.add(folder / name, f"python/{name}", recursive=False, filter=normalise)
            texts = [*Path(record["extracted_package_dir"]).glob("info/licenses/**/*")]
            texts += (folder / name for name in record["files"] if name.startswith("share/licenses/"))
            notices = {path.name: path.read_bytes() for path in texts if path.is_file()}
            needs = {need.split()[0] for need in record["depends"]}
            parts.append(Part("conda", record["name"], record["version"], record["sha256"], record["license"], notices, needs))
    return parts
