"""The pinned requirements, the bill of materials and the licence notices."""

from collections.abc import Sequence
from pathlib import Path

from cyclonedx.contrib.license.factories import LicenseFactory
from cyclonedx.model import HashAlgorithm, HashType
from cyclonedx.model.bom import Bom
from cyclonedx.model.component import Component, ComponentType
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL

from parts import Part


def write_requirements(path: Path, parts: Sequence[Part]) -> None:
    """pip runs from its own wheel, and is not installed."""
    wheels = (part for part in parts if part.kind == "pypi" and part.name != "pip")
    path.write_text("".join(f"{part.name}=={part.version} --hash=sha256:{part.sha256}\n" for part in wheels))


def write_bill_of_materials(path: Path, name: str, version: str, parts: Sequence[Part]) -> None:
    components = {(part.kind, part.name): _component(part) for part in parts}
    bom = Bom(components=components.values())
    bom.metadata.component = Component(name=name, version=version, type=ComponentType.APPLICATION, bom_ref=name)
    bom.register_dependency(bom.metadata.component, components.values())
    for part in parts:
        needs = [components[key] for need in part.needs if (key := (part.kind, need)) in components]
        bom.register_dependency(components[part.kind, part.name], needs)
    path.write_text(JsonV1Dot6(bom).output_as_string(indent=2))


def write_notices(folder: Path, parts: Sequence[Part]) -> None:
    rows = ["# Licences", "", "| Part | Version | Licence | Texts |", "|---|---|---|---|"]
    for part in parts:
        own = f"{part.kind}/{part.name}"
        for name, text in part.notices.items():
            (folder / own).mkdir(parents=True, exist_ok=True)
            (folder / own / name).write_bytes(text)
        texts = f"[{own}]({own})" if part.notices else "None in the publisher's package"
        rows.append(f"| {part.name} | {part.version} | {part.licence} | {texts} |")
    (folder / "README.md").write_text("\n".join(rows) + "\n")


def _component(part: Part) -> Component:
    is_model = part.kind == "bundle"
    channel = {"channel": "conda-forge"} if part.kind == "conda" else None
    return Component(
        name=part.name,
        version=part.version,
        type=ComponentType.MACHINE_LEARNING_MODEL if is_model else ComponentType.LIBRARY,
        bom_ref=f"{part.kind}/{part.name}",
        # A scanner would match an unpublished package with whatever has its name.
        purl=None if is_model or part.name == "mhscore" else PackageURL(part.kind, None, part.name, part.version, channel),
        hashes=[HashType(alg=HashAlgorithm.SHA_256, content=part.sha256)],
        licenses=[LicenseFactory().make_from_string(part.licence)],
    )
