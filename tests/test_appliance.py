"""The real CPU archive, on a bare workstation: an ordinary user, no network, and only the programs that the manual asks for."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

import appliance
from mhscore import __version__
from mhscore.bundle import STARTER, file_sha256
from support import NOTES, REVIEWS, ROOT, read_lines, tool, write_notes

NAME = f"mhscore-{__version__}-cpu-linux-x86_64"
PAYLOAD = ROOT / "packaging/payload"
PROGRAMS = (
    *("sh", "tar", "gzip", "sed", "grep", "find", "xargs", "flock", "getconf", "ssh-keygen", "sha256sum", "uname", "sort", "df"),
    *("cat", "chmod", "cp", "cut", "dirname", "ln", "mkdir", "mv", "readlink", "realpath", "rm", "rmdir", "sync", "tail"),
)
REST_OF_GLIBC = ("libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1")
NOBODY = 65534
PREFIX = "/home/my tools"
MHSCORE = f"'{PREFIX}/bin/mhscore'"


class Workstation:
    def __init__(self, home):
        self.home, self.prefix = home, home / Path(PREFIX).name
        programs = {name: tool(name) for name in PROGRAMS}
        libraries = set(re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *programs.values()], text=True)))
        libraries |= {
            str(Path(libc).with_name(name)) for libc in libraries if libc.endswith("/libc.so.6") for name in REST_OF_GLIBC
        }
        files = {f"/bin/{name}": path for name, path in programs.items()} | {path: path for path in (*libraries, "/etc/passwd")}
        self.start = [
            *([] if os.geteuid() else [tool("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]),
            *(tool("bwrap"), "--unshare-all", "--die-with-parent", "--clearenv", "--setenv", "PATH", "/bin"),
            *(word for inside, outside in files.items() for word in ("--ro-bind", outside, inside)),
            *("--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys", "--bind", home, "/home", "--chdir", "/home"),
        ]

    def command(self, line, *mounts):
        if not os.geteuid():
            subprocess.run(["chown", "-hR", "--from=0", f"{NOBODY}:{NOBODY}", self.home], check=True)
        return [*self.start, *mounts, "--remount-ro", "/", "sh", "-c", line]

    def run(self, line, *mounts, status=0):
        done = subprocess.run(self.command(line, *mounts), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == status, done.stdout
        return done.stdout

    def install(self, folder, options="", status=0):
        return self.run(f"{folder}/install.sh --prefix '{PREFIX}' {options}", status=status)

    def version(self):
        return self.run(f"{MHSCORE} --version").split()[-1]

    def copy(self, name):
        shutil.rmtree(self.home / name, ignore_errors=True)
        return shutil.copytree(self.home / NAME, self.home / name)


def new_key(path):
    subprocess.run([tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


def build(*options):
    subprocess.run([sys.executable, ROOT / "packaging/appliance.py", *options], check=True)


def reseal(folder, key):
    for path in folder.glob("SHA256SUMS*"):
        path.unlink()
    appliance.seal(folder, key)


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return new_key(tmp_path_factory.mktemp("key") / "site")


@pytest.fixture(scope="module")
def station(key):
    """The archive, built, carried over, unpacked and installed."""
    tool("micromamba")
    with tempfile.TemporaryDirectory() as home:  # pytest's own folders are closed to other users
        station = Workstation(Path(home))
        build("--key", key, "-o", home)
        Path(home, "signers").write_text(f"mhscore {key.with_suffix('.pub').read_text()}")
        station.run(f"tar -xzf {NAME}.tar.gz")
        station.install(NAME, "--signers signers")
        yield station


def test_the_workstation_is_bare(station):
    assert station.run("grep -c : /proc/net/dev") == "1\n"  # loopback alone
    assert station.run("grep ^Uid /proc/self/status").split()[1] != "0"
    station.run(
        f"command -v python3 || command -v cc || command -v pip || [ -e {ROOT} ] || [ -e {Path.home()}/.cache ]", status=1
    )


def test_it_is_small_and_scores_each_kind_of_file(station):
    assert (station.home / f"{NAME}.tar.gz").stat().st_size < 200e6
    write_notes(station.home / "notes.jsonl")
    pq.write_table(pa.table({"text": NOTES, "date": [datetime(2024, 5, 1, tzinfo=UTC)] * 5}), station.home / "table.parquet")
    station.run(f"{MHSCORE} batch notes.jsonl table.parquet")
    for name in ("notes", "table"):
        assert [result["review"] for result in read_lines(station.home / f"{name}.scores.jsonl")] == REVIEWS
    station.run(f"{MHSCORE} report notes.scores.jsonl --input notes.jsonl")
    station.run(f"{MHSCORE} evaluate '{PREFIX}/current/manual/examples/labelled.csv' -o figures.html")


def test_the_papers_account_for_all_that_is_installed(station):
    current = station.prefix / "current"
    text = (current / "bom.cdx.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    parts = {part["bom-ref"]: part for part in json.loads(text)["components"]}
    wheels = {name.removeprefix("pypi/"): part for name, part in parts.items() if name.startswith("pypi/")}
    assert {part["hashes"][0]["content"] for part in wheels.values()} == set(
        map(file_sha256, station.home.glob(f"{NAME}/wheels/*"))
    )
    installed = {path.name.split("-")[0].replace("_", "-") for path in current.glob("python/lib/*/site-packages/*.dist-info")}
    assert installed == wheels.keys() - {"pip"} and not {"huggingface-hub", "requests", "httpx", "torch"} & installed
    assert {"conda/python", "conda/openssl", "bundle/starter"} <= parts.keys()
    notices = (current / "licences/README.md").read_text()
    assert all(f"| {part['name']} | {part['version']} |" in notices for part in parts.values())
    assert any(current.glob("licences/pypi/onnxruntime/*ThirdPartyNotices*")) and (current / "manual/docs/security.md").exists()


@pytest.mark.parametrize("pattern", ["wheels/numpy-*", "python.tar", "bin/mhscore", "release.env"])
def test_a_tampered_file_is_refused_before_anything_is_touched(station, pattern):
    with next(station.copy("changed").glob(pattern)).open("ab") as file:
        file.write(b"\n")
    assert "damaged or was changed" in station.run("changed/install.sh --prefix fresh", status=1)
    assert not (station.home / "fresh").exists()


def test_once_a_key_is_trusted_no_other_signature_will_do(station):
    changed = station.copy("changed")
    (changed / "bin/mhscore").write_text("#!/bin/sh\n")
    reseal(changed, None)
    assert "not signed" in station.install("changed", status=1)
    shutil.copy(station.home / NAME / "SHA256SUMS.sig", changed)
    assert "changed after signing" in station.install("changed", status=1)
    reseal(changed, new_key(Path("stranger")))
    assert "not signed by a key" in station.install("changed", status=1)


@pytest.mark.parametrize(
    ("need", "said"),
    [("glibc=2.100", "needs glibc 2.100"), ("cpu_flags=avx4096", "with avx4096"), ("megabytes=9999999999", "MB free")],
)
def test_a_machine_that_falls_short_is_refused_before_anything_is_touched(station, need, said):
    changed = station.copy("changed")
    with (changed / "release.env").open("a") as file:
        print(need, file=file)
    reseal(changed, None)
    assert said in station.run("changed/install.sh --prefix fresh", status=1) and not (station.home / "fresh").exists()


def test_a_prefix_that_is_not_ours_or_is_busy_is_refused(station):
    assert "use sudo, or --prefix" in station.run(f"{NAME}/install.sh", status=1)
    station.run("mkdir -p other/bin && echo theirs > other/bin/mhscore")
    assert "belongs to something else" in station.run(f"{NAME}/install.sh --prefix=other", status=1)
    assert "no earlier version" in station.run(f"{NAME}/install.sh --prefix=other --rollback", status=1)
    lock = os.open(station.prefix, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    said = station.install(NAME, status=1)
    os.close(lock)
    assert "Another install.sh" in said


def test_the_units_command_works_with_only_its_own_folder_writable(station):
    unit = (station.prefix / "current/systemd/mhscore-inbox.service").read_text()
    [line] = re.findall(r"^ExecStart=(.*)", unit, re.M)
    job = station.home / "job"
    (job / "inbox/closed").mkdir(parents=True)
    write_notes(job / "inbox/notes.jsonl"), write_notes(job / "inbox/closed/notes.jsonl")
    Path(write_notes(job / "inbox/secret.jsonl")).chmod(0)
    (job / "inbox/closed").chmod(0o555)
    mounts = ("--remount-ro", "/home", "--bind", job, "/var/lib/mhscore")
    said = station.run(f"MHSCORE_OPTIONS=--settle=0; {line}", *mounts, status=1)
    assert "secret.jsonl: FAILED. Permission" in said and [path.name for path in job.glob("inbox/*")] == ["closed"]
    assert [[result["review"] for result in read_lines(path)] for path in job.glob("outbox/*.jsonl")] == [REVIEWS] * 2


def test_the_units_and_scripts_pass_their_checkers():
    def check(*command):
        done = subprocess.run([tool(command[0]), *command[1:]], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stderr

    units = [Path(unit.name).absolute() for unit in PAYLOAD.glob("systemd/mhscore-inbox.*")]
    for unit in units:
        unit.write_text((PAYLOAD / "systemd" / unit.name).read_text().replace("/opt/mhscore", str(PAYLOAD)))
    assert len(units) == 2 and "mhscore" not in check("systemd-analyze", "verify", *units)
    check("systemd-analyze", "security", "--offline=true", "--threshold=10", Path("mhscore-inbox.service").absolute())
    check("shellcheck", PAYLOAD / "install.sh", PAYLOAD / "bin/mhscore")


def test_a_bundle_that_cannot_be_used_is_refused_before_the_build():
    tool("micromamba")
    assert "not a bundle" in CliRunner().invoke(appliance.main, ["--bundle", "absent", "-o", "dist"]).output
    assert not Path("dist").exists()


def next_version(station, key):
    """A second build, which carries a bundle and is given another version."""
    build("--bundle", shutil.copytree(STARTER, "ours"), "-o", "dist")
    subprocess.run(["tar", "-xf", f"dist/{NAME}.tar.gz"], check=True)
    folder = shutil.copytree(NAME, station.home / "next")
    [wheel] = folder.glob("wheels/mhscore-*")
    with zipfile.ZipFile(Path(NAME, "wheels", wheel.name)) as old, zipfile.ZipFile(wheel, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) + b'__version__ = "9.9"\n' * (name == "mhscore/__init__.py"))
    pins, release = folder / "requirements.txt", folder / "release.env"
    pins.write_text(re.sub(r"(mhscore==.*:).*", rf"\g<1>{file_sha256(wheel)}", pins.read_text()))
    release.write_text(release.read_text().replace(__version__, "9.9"))
    reseal(folder, key)
    return folder


def test_a_killed_install_a_failed_doctor_an_upgrade_a_rollback_and_an_uninstall(station, key):
    """Last, since it removes the installation."""
    folder = next_version(station, key)
    process = subprocess.Popen(station.command(f"next/install.sh --prefix '{PREFIX}'"))
    while not any(station.prefix.glob(".staging/*/python/lib/*/site-packages/*.dist-info")):
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    process.wait()
    assert station.version() == __version__ and len([*station.prefix.glob("versions/*")]) == 1

    damaged = shutil.copytree(folder, station.home / "damaged")
    (damaged / "bundles/ours/reference.json").write_text("{}")
    reseal(damaged, key)
    assert "doctor failed on bundles/ours" in station.install("damaged", status=1)
    assert station.version() == __version__ and not (station.prefix / ".staging").exists()

    station.install("next", "--no-switch")
    assert station.version() == __version__
    write_notes(station.home / "trial.jsonl")
    station.run(
        f"{MHSCORE} batch trial.jsonl -o old.jsonl && '{PREFIX}'/versions/9.9-*/bin/mhscore batch trial.jsonl -o new.jsonl"
    )
    assert station.run(f"{MHSCORE} diff old.jsonl new.jsonl").startswith("0 of 5 shared")
    station.install("next")
    assert station.version() == "9.9" and "bundle/ours" in (station.prefix / "current/bom.cdx.json").read_text()
    station.run(f"{MHSCORE} batch trial.jsonl --bundle '{PREFIX}/current/bundles/ours'")

    [first] = station.prefix.glob(f"versions/{__version__}-*")
    kept = [station.prefix / "bundles/site/weights", station.prefix / "a.scores.jsonl", first / "bundles/site/weights"]
    for path in kept:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("the site's")
    station.run(f"'{PREFIX}/current/install.sh' --rollback")
    assert station.version() == __version__
    station.run(f"'{PREFIX}/current/install.sh' --uninstall")
    assert {path for path in station.prefix.rglob("*") if not path.is_dir()} == {*kept, station.prefix / "allowed_signers"}
