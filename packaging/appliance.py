"""Build the archive that is carried to a workstation with no network."""

import platform
import shlex
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

import click

from carried_python import fetch_python, pack_python
from mhscore import MhscoreError, __version__, layout
from mhscore.bundle import Bundle, file_sha256
from mhscore.private_files import publish
from papers import write_bill_of_materials, write_notices, write_requirements
from parts import Part
from wheelhouse import GLIBC_MINOR, ROOT, gather_wheels, project

_EXTRAS = sorted(project()["optional-dependencies"].keys() - {"appliance", "dev", "gpu"})
# The manual keeps the repository's layout, so that its links hold.
_MANUAL = (
    *("README.md", "CHANGELOG.md", "LICENSE", "docs/*.md", "docs/*.png", "packaging/README.md"),
    *("examples/notes.jsonl", "examples/labelled.csv", "build/*.toml"),
    *("runtime/mhscore/result.schema.json", "runtime/mhscore/starter/MODEL_CARD.md"),
)
# As /proc/cpuinfo names them. numpy and pyarrow need x86-64-v2, and llama.cpp is compiled for v3.
_X86_64_V2 = "cx16 lahf_lm popcnt ssse3 sse4_1 sse4_2"
_X86_64_V3 = f"{_X86_64_V2} avx avx2 bmi1 bmi2 f16c fma"


@click.command()
@click.argument("flavour", type=click.Choice(["cpu", "gpu"]), default="cpu")
@click.option("--extra", "extras", type=click.Choice(_EXTRAS), multiple=True)
@click.option("--bundle", "folders", type=click.Path(path_type=Path), multiple=True, help="Carry this bundle too.")
@click.option("--key", type=click.Path(True, dir_okay=False, path_type=Path), help="An SSH key to sign with.")
@click.option("-o", "--output", type=click.Path(path_type=Path), default=ROOT / "dist", help="A folder.  [default: dist]")
def main(flavour: str, extras: tuple[str, ...], folders: tuple[Path, ...], key: Path | None, output: Path) -> None:
    """Build the appliance's archive."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64") or not shutil.which("micromamba"):
        raise click.ClickException("Building needs Linux on x86-64, with micromamba on the PATH to fetch the archive's Python.")
    try:
        bundles = _opened(folders, extras)
        output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".appliance-", dir=output.absolute()) as scratch:
            folder = Path(scratch, f"mhscore-{__version__}-{flavour}-linux-x86_64")
            _assemble(folder, Path(scratch), flavour, extras, bundles)
            seal(folder, key)
            archive, draft = output / f"{folder.name}.tar.gz", Path(scratch, "draft")
            # Wheels are compressed already, and the GPU's are gigabytes.
            with tarfile.open(draft, "w:gz", compresslevel=1 if flavour == "gpu" else 6) as tar:
                tar.add(folder, folder.name, filter=_normalised)
            publish(draft, archive, 0o644)
    except MhscoreError as error:
        raise click.ClickException(str(error)) from None
    except subprocess.CalledProcessError as error:
        raise click.ClickException(f"This step failed, as shown above: {shlex.join(map(str, error.cmd[:5]))}") from None
    click.echo(f"Wrote {archive}: {archive.stat().st_size / 1e6:,.0f} MB, {'signed' if key else 'not signed'}")
    click.echo(f"SHA-256 {file_sha256(archive)}")


def seal(folder: Path, key: Path | None) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    (folder / "SHA256SUMS").write_text("".join(f"{file_sha256(path)}  {path.relative_to(folder)}\n" for path in files))
    if key:
        subprocess.run(["ssh-keygen", "-q", "-Y", "sign", "-n", "mhscore", "-f", key, folder / "SHA256SUMS"], check=True)


def _opened(folders: Sequence[Path], extras: Sequence[str]) -> dict[str, Bundle]:
    bundles = {folder.resolve().name: Bundle.open(folder) for folder in folders}
    if len(bundles) < len(folders) or "starter" in bundles:
        raise MhscoreError("Each bundle's folder needs a name of its own, other than starter.")
    for bundle in bundles.values():
        for name in sorted({layout.LANGUAGE_MODEL, layout.CLASSIFIER_GGUF} & bundle.manifest.files.keys()):
            if "llm" not in extras:
                raise MhscoreError(f"{bundle.folder} holds a language model, which needs the llm extra.")
            bundle.verified(name)
    return bundles


def _assemble(folder: Path, scratch: Path, flavour: str, extras: Sequence[str], bundles: dict[str, Bundle]) -> None:
    shutil.copytree(ROOT / "packaging/payload", folder)
    for path in (path for pattern in _MANUAL for path in ROOT.glob(pattern)):
        _copy(path, folder / "manual" / path.relative_to(ROOT))
    for name, bundle in bundles.items():
        for file in (layout.MANIFEST, *bundle.manifest.files):
            _copy(bundle.folder / file, folder / "bundles" / name / file)

    click.echo("Fetching Python and the wheels.", err=True)
    python = fetch_python(scratch / "python")
    parts = pack_python(scratch / "python", folder / "python.tar", _normalised)
    parts += gather_wheels(python, folder / "wheels", scratch / "built", flavour == "gpu", extras)
    parts += (_bundle_part(name, bundle) for name, bundle in {"starter": Bundle.open(), **bundles}.items())
    write_requirements(folder / "requirements.txt", parts)
    write_bill_of_materials(folder / "bom.cdx.json", folder.name, __version__, parts)
    write_notices(folder / "licences", parts)

    compiled = "llm" in extras  # here, so against this host's C library
    release = {
        "release": f"{__version__}-{flavour}",
        "glibc": platform.libc_ver()[1] if compiled else f"2.{GLIBC_MINOR}",
        "cpu_flags": _X86_64_V3 if compiled else _X86_64_V2,
        "megabytes": str(_installed_megabytes(folder)),
        "pip": next(folder.glob("wheels/pip-*.whl")).name,
    }
    (folder / "release.env").write_text("".join(f"{name}={shlex.quote(value)}\n" for name, value in release.items()))


def _copy(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, target)


def _bundle_part(name: str, bundle: Bundle) -> Part:
    cards = {path.name: path.read_bytes() for path in bundle.folder.glob("*.md") if path.name in bundle.manifest.files}
    return Part("bundle", name, bundle.id, bundle.sha256, "See its model card", cards)


def _installed_megabytes(folder: Path) -> int:
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.suffix != ".whl")
    for wheel in folder.glob("wheels/*.whl"):
        with ZipFile(wheel) as archive:
            size += sum(member.file_size for member in archive.infolist())
    return int(size * 1.15 / 2**20)  # with room for bytecode


def _normalised(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """The builder's name and umask do not travel."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    member.mtime = int(member.mtime)
    return member


if __name__ == "__main__":
    main()
