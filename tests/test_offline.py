"""An installed copy, with no extras, needs no network and never looks for one."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import REVIEWS, ROOT, in_namespace, read_lines, tool, write_notes


def call(*command, **options):
    return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True, **options).stdout


def network_calls(*command):
    """Run in a network namespace that has only loopback, and return the system calls that reach for a network."""
    traced = [tool("strace"), "-f", "-qq", "-o", "trace", "-e", "signal=none", "-e", "trace=%network,openat", *command]
    call(*in_namespace("net"), "sh", "-c", f'{tool("ip")} link set lo up && exec "$@"', "sh", *traced)
    signs = ("AF_INET", "connect(", "sendto(", "resolv.conf", "/etc/hosts")
    return [line for line in Path("trace").read_text().splitlines() if any(sign in line for sign in signs)]


def test_the_check_sees_a_loopback_connection():
    script = "import socket; server = socket.create_server(('127.0.0.1', 0)); socket.create_connection(server.getsockname())"
    assert any("connect(" in line for line in network_calls(sys.executable, "-c", script))


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")[:-1]:
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    for command in ("init", "add .", "-c user.name=Test -c user.email=test@example.org commit -m copy"):
        call("git", *command.split(), cwd=folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_scores_with_no_network(repository, origin):
    if origin == "wheel":
        call(sys.executable, "-m", "build", "--outdir", Path("dist").absolute(), repository)
    call(sys.executable, "-m", "venv", "venv")
    call("venv/bin/pip", "install", next(Path("dist").glob("*.whl")) if origin == "wheel" else f"git+{repository.as_uri()}")
    [packages] = Path("venv").glob("lib/*/site-packages")
    assert not (packages / "torch").exists() and (packages / "mhscore_train/build/site.toml").exists()
    assert sum(path.stat().st_size for path in (packages / "mhscore/starter").iterdir()) < 30_000_000

    assert network_calls("venv/bin/mhscore", "batch", write_notes()) == []
    assert [result["review"] for result in read_lines()] == REVIEWS
    assert network_calls("venv/bin/mhscore", "report", "notes.scores.jsonl") == []
    assert network_calls("venv/bin/mhscore", "evaluate", ROOT / "examples/labelled.csv", "-o", "figures.html") == []
    missing = subprocess.run(["venv/bin/mhscore", "train", "site"], capture_output=True, text=True)
    assert missing.returncode == 1 and 'pip install ".[train]"' in missing.stderr
    shutil.rmtree("venv")
