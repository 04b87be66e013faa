"""Tracing each file of a bundle to its maker, for the licence texts and the CycloneDX list."""

import json
import os
import platform
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import quote

import vulkan_part
from places import BUILD, HERE, MACHINE, ROOT, SYSTEM, VERSION, output

TEXTS = HERE / "licences"
_SHARED_TEXTS = Path("/usr/share/common-licenses")
_LICENCE_FILE = re.compile(r"dist-info/(licenses/|(LICEN[CS]E|COPYING|NOTICE))", re.IGNORECASE)
_LGPL = [
    TEXTS / "LGPL-3.0.txt",
    TEXTS / "GPL-3.0.txt",
]  # The first is written as changes to the other.
_FROM_GCC = "gcc-mingw-w64-x86-64-posix-runtime", "GPL-3.0-or-later WITH GCC-exception-3.1"
_FROM_MINGW = {
    "libstdc++-6.dll": _FROM_GCC,
    "libgcc_s_seh-1.dll": _FROM_GCC,
    "libwinpthread-1.dll": ("mingw-w64-x86-64-dev", "MIT AND BSD-3-Clause"),
}
"""What wine/wheel.cmake puts into llama.cpp's wheel: each library's Debian package and licence."""


@dataclass
class Component:
    name: str
    version: str
    licence: str
    texts: list[Path] = field(default_factory=list)
    purl: str = ""
    kind: str = "library"
    spdx: bool = True
    """Whether `licence` is an SPDX expression, rather than its maker's own words."""

    def as_json(self) -> dict[str, Any]:
        licence = {"expression": self.licence} if self.spdx else {"license": {"name": self.licence}}
        fields = {
            "type": self.kind,
            "bom-ref": self.purl or f"{self.name}@{self.version}",
            "name": self.name,
            "version": self.version,
            "purl": self.purl,
            "licenses": [licence] if self.licence else None,
        }
        return {name: value for name, value in fields.items() if value}


def write(folder: Path, entries: Iterable[tuple[str, str | None, str]]) -> None:
    files = {Path(source) for _, source, kind in entries if source and kind != "SYMLINK"}
    found = sorted(_components(set(filter(Path.is_file, files))), key=lambda it: it.name.lower())
    shutil.rmtree(folder, ignore_errors=True)
    # Debian's copyright files point to the long texts instead of holding them.
    shutil.copytree(_SHARED_TEXTS if _SHARED_TEXTS.is_dir() else TEXTS, folder / "common")
    for component in found:
        for text in component.texts:
            name = text.as_posix().rpartition("dist-info/licenses/")[2]
            target = folder / component.name / (text.name if Path(name).is_absolute() else name)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, target)
    table = "".join(f"{it.name:<21} {it.version:<27} {it.licence}\n" for it in found)
    (folder / "README.txt").write_text(f"{(HERE / 'notice.txt').read_text()}\n{table}", "utf-8")
    app = {"type": "application", "bom-ref": "steprail", "name": "Steprail", "version": VERSION}
    app["description"] = f"{SYSTEM}-{MACHINE}"
    bill = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"component": app},
        "components": [component.as_json() for component in found],
    }
    (folder / "components.cdx.json").write_text(json.dumps(bill, indent=1), "utf-8")


def _components(files: set[Path]) -> Iterator[Component]:
    yield from _inside_others(files)
    for package in metadata.distributions():
        own = {Path(str(package.locate_file(path))) for path in package.files or ()}
        if package.name != "steprail" and (own & files or package.name == "pyinstaller"):
            yield _from_python_package(package, own)
        files -= own
    library = Path(sysconfig.get_path("stdlib"))
    python = library if SYSTEM == "linux" else Path(sys.base_prefix)
    yield from _from_conda(files)
    texts = [*library.glob("LICENSE.txt"), *library.parent.glob("LICENSE*.txt")]
    yield Component("CPython", platform.python_version(), "PSF-2.0", texts, kind="platform")
    others = [
        path
        for path in sorted(files)
        if not (path.is_relative_to(python) or path.name.startswith("libpython3"))
        and not (path.is_relative_to(BUILD) or path.is_relative_to(ROOT / "packaging"))
    ]
    owners = {path: _debian_owner(path) for path in others}
    yield from map(_from_debian, sorted(set(filter(None, owners.values()))))
    for path, owner in owners.items():
        if not owner:
            yield Component(path.name, "", "", kind="file")


def _inside_others(files: set[Path]) -> Iterator[Component]:
    """What Python packages carry without their metadata saying so."""
    qt, llama = metadata.version("PySide6_Essentials"), metadata.version("llama_cpp_python")
    fonts, ofl = ROOT / "resources" / "fonts", [TEXTS / "OFL-1.1.txt"]
    yield Component("Qt", qt, "LGPL-3.0-only", _LGPL, kind="framework")
    yield Component("llama.cpp", f"in llama-cpp-python {llama}", "MIT", [TEXTS / "llama.cpp.txt"])
    if SYSTEM != "macos":
        vulkan, spirv = vulkan_part.HEADERS.values()
        yield Component("Vulkan-Headers", vulkan, "Apache-2.0", [TEXTS / "Apache-2.0.txt"])
        yield Component("SPIRV-Headers", spirv, "MIT", [TEXTS / "SPIRV-Headers.txt"])
    yield Component("Inter", "4.0-beta7", "OFL-1.1", [fonts / "Inter-LICENSE.txt"], kind="file")
    yield Component("STIX Two Math", "2.11", "OFL-1.1", ofl, kind="file")
    yield Component("DejaVu Sans", "2.37", "Bitstream-Vera", [TEXTS / "DejaVu.txt"], kind="file")
    for path in files:
        if path.name.startswith("libicuuc.so."):
            yield Component("ICU", path.name.split(".")[2], "Unicode-DFS-2016", [TEXTS / "ICU.txt"])
    for package, licence in {_FROM_MINGW[it.name] for it in files if it.name in _FROM_MINGW}:
        # Under Wine, Debian's files can be read though dpkg cannot be run.
        installed = Path("/var/lib/dpkg/status").read_text("utf-8")
        version = re.findall(rf"(?ms)^Package: {package}$.*?^Version: (\S+)", installed)[0]
        text = Path("/usr/share/doc", package, "copyright").absolute()
        yield Component(
            package, version, licence, [text], f"pkg:deb/debian/{package}@{quote(version)}"
        )


def _from_conda(files: set[Path]) -> Iterator[Component]:
    """A Python from conda has its libraries, and their licences, in packages of their own."""
    for record in Path(sys.base_prefix).glob("conda-meta/*.json"):
        about = json.loads(record.read_bytes())
        name, version = about["name"], about["version"]
        if name != "python" and files & {Path(sys.base_prefix, it) for it in about["files"]}:
            folder = Path(about["extracted_package_dir"], "info", "licenses").absolute()
            texts = [it for it in folder.rglob("*") if it.is_file() and it.suffix != ".DOCX"]
            yield Component(name, version, about["license"], texts, f"pkg:conda/{name}@{version}")


def _from_python_package(package: metadata.Distribution, own: set[Path]) -> Component:
    about = package.metadata
    name = re.sub(r"[-_.]+", "-", package.name).lower()
    texts = sorted(path for path in own if _LICENCE_FILE.search(path.as_posix()))
    purl = f"pkg:pypi/{name}@{package.version}"
    if name.startswith(("pyside6", "shiboken6")):  # Of the licences offered, the one taken.
        return Component(name, package.version, "LGPL-3.0-only", _LGPL, purl)
    if name == "pyinstaller":  # Only its launcher is in the bundle, which the exception is for.
        licence = "GPL-2.0-or-later WITH Bootloader-exception"
        return Component(name, package.version, licence, texts, purl)
    if not texts:  # Its metadata is then all that it says of its licence.
        texts = [path for path in own if path.name == "METADATA"]
    if "License-Expression" in about:
        return Component(name, package.version, about["License-Expression"], texts, purl)
    classes = (it for it in about.get_all("Classifier", []) if it.startswith("License"))
    names = [it.rpartition(" :: ")[2] for it in classes] or about.get_all("License", [])
    licence = " or ".join(it.strip().partition("\n")[0] for it in names)
    return Component(name, package.version, licence, texts, purl, spdx=False)


def _debian_owner(path: Path) -> str:
    """dpkg knows a file under /lib or under /usr/lib, though they are one folder."""
    if not shutil.which("dpkg-query"):
        return ""
    real = os.path.realpath(path)
    owners = output("dpkg-query", "--search", real, real.removeprefix("/usr"))
    return owners.partition(": ")[0]


def _from_debian(package: str) -> Component:
    shown = output("dpkg-query", "--show", "-f", "${Package} ${Version} ${Architecture}", package)
    name, version, architecture = shown.split()
    maker = platform.freedesktop_os_release()["ID"]
    purl = f"pkg:deb/{maker}/{name}@{quote(version)}?arch={architecture}"
    text = Path("/usr/share/doc", name, "copyright")
    if not text.exists():
        return Component(name, version, "", purl=purl)
    # Its first licence need not be the library's: the file covers the package's tools too.
    return Component(name, version, f"See {name}/copyright", [text], purl, spdx=False)
