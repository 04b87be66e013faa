"""Wraps the bundle in this system's installers: `python packaging/installers.py`.

With `--wine` the bundle is one for Windows, built under Wine.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template

import vulkan_part
from icons import SVG
from places import BUILD, BUNDLE, DIST, HERE, MACHINE, ROOT, SYSTEM, VERSION, output, run, say

NAME = f"steprail-{VERSION}-{SYSTEM}-{MACHINE}"
LEVEL = os.environ.get("XZ_LEVEL", "6")
FOR_WINE = "-XTarget amd64-unicode"
"""A 64-bit installer, which Wine runs without its 32-bit half."""
_NOT_CARRIED = ("libc6", "libcrypt1", "libgcc-s1", "libstdc++6", "zlib1g")
"""The packages behind `contents._ON_EVERY_LINUX`, but for Wayland, which is optional."""


def archive(bundle: Path, folder: Path) -> Path:
    """By name, so that `Licences` comes first and a kit need not unpack the rest to read it."""
    target = folder / f"{NAME}.tar.xz"
    run(
        *("tar", "--create", "--file", target, "--sort=name", "--owner=0", "--group=0"),
        *("--mode=u+rw,go=rX", "--use-compress-program", f"xz -T0 -{LEVEL}"),
        *("--directory", bundle.parent, bundle.name),
    )
    return target


def deb(bundle: Path, folder: Path) -> Path:
    """It has no scripts: dpkg's triggers refresh the menus, and dpkg removes only its own files."""
    architecture = output("dpkg", "--print-architecture").strip()
    target = folder / f"steprail_{VERSION}_{architecture}.deb"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "debian", "steprail")
        shutil.copytree(bundle, root / "opt" / "steprail")
        for source, place in {
            HERE / "linux" / "steprail.desktop": "applications/steprail.desktop",
            HERE / "linux" / "steprail.xml": "mime/packages/steprail.xml",
            SVG: "icons/hicolor/scalable/apps/steprail.svg",
            HERE / "linux" / "copyright": "doc/steprail/copyright",
        }.items():
            (root / "usr/share" / place).parent.mkdir(parents=True)
            shutil.copyfile(source, root / "usr/share" / place)
        (root / "usr/bin").mkdir()
        (root / "usr/bin/steprail").symlink_to("/opt/steprail/steprail")
        files = sorted(path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
        (root / "DEBIAN").mkdir()
        sums = (f"{_hash(path, 'md5')}  {path.relative_to(root)}\n" for path in files)
        (root / "DEBIAN/md5sums").write_text("".join(sums), "utf-8")
        control = Template((HERE / "linux" / "control").read_text()).substitute(
            version=VERSION,
            architecture=architecture,
            maintainer=os.environ.get("MAINTAINER") or "The Steprail project",
            size=sum(path.stat().st_size for path in files) // 1024,
            depends=_dependencies(root, files),
        )
        (root / "DEBIAN/control").write_text(control, "utf-8")
        run("chmod", "-R", "u+rw,go=rX", root)
        run("dpkg-deb", "--root-owner-group", "-Zxz", f"-z{LEVEL}", "--build", root, target)
    return target


def _dependencies(root: Path, files: list[Path]) -> str:
    """What the bundle links to and does not carry, though dpkg would name what it carries too."""
    (root.parent / "control").write_text("Source: steprail\n")
    binaries = [path for path in files if _is_elf(path)]
    command = ["dpkg-shlibdeps", "-O", "--ignore-missing-info", "--warnings=0"]
    command += [f"-l{folder}" for folder in sorted({path.parent for path in binaries})]
    command += [str(path) for path in binaries if path.parent.name not in ("spare", "gpu")]
    found = subprocess.check_output(command, cwd=root.parents[1], text=True)
    needed = found.strip().removeprefix("shlibs:Depends=").split(", ")
    return ", ".join(it for it in needed if it.split()[0] in _NOT_CARRIED)


def _is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def nsis(bundle: Path, folder: Path, icon: Path, *options: str) -> Path:
    target = folder / f"steprail-{VERSION}-windows-x86_64-setup.exe"
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "installed-files.txt")
        deepest_first = sorted(bundle.rglob("*"), reverse=True)
        lines = ("\\".join(path.relative_to(bundle).parts) + "\r\n" for path in deepest_first)
        listing.write_bytes("".join(lines).encode("utf-16-le"))
        names = {"VERSION": VERSION, "PAYLOAD": bundle, "LIST": listing, "ICON": icon}
        run(
            *("makensis", "-V2", "-WX", *options, f"-DOUTPUT={target}"),
            *(f"-D{name}={value}" for name, value in names.items()),
            HERE / "windows" / "steprail.nsi",
        )
    return target


def dmg(bundle: Path, folder: Path) -> Path:
    target = folder / f"{NAME}.dmg"
    with tempfile.TemporaryDirectory() as scratch:
        run("ditto", bundle, Path(scratch, bundle.name))
        Path(scratch, "Applications").symlink_to("/Applications")
        run(
            *("hdiutil", "create", "-ov", "-volname", "Steprail", "-fs", "HFS+"),
            *("-format", "ULMO", "-srcfolder", scratch, target),
        )
    return target


def licences_beside(installer: Path) -> Path:
    """For `steprail kit`, which cannot look inside an .exe or a .dmg."""
    return Path(shutil.make_archive(f"{installer}.licences", "zip", BUILD, "Licences"))


def _hash(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def main(wine: bool) -> None:
    system, icon = "windows" if wine else SYSTEM, BUILD / "steprail.ico"
    for old in [*DIST.glob(f"steprail-*-{system}-*"), *DIST.glob("steprail_*.deb")]:
        old.unlink()
    if system != "macos":
        vulkan_part.add_to(BUNDLE, mingw=wine)
    say("Compressing the installers")
    if system == "linux":
        made = [archive(BUNDLE, DIST)]
        if shutil.which("dpkg-shlibdeps"):
            made.append(deb(BUNDLE, DIST))
    else:
        options = [FOR_WINE] if wine else []
        installer = nsis(BUNDLE, DIST, icon, *options) if system == "windows" else dmg(BUNDLE, DIST)
        made = [installer, licences_beside(installer)]
    sums = (f"{_hash(path, 'sha256')}  {path.name}\n" for path in made)
    (DIST / "SHA256SUMS").write_text("".join(sums), newline="\n")
    for path in made:
        say(f"Built {path.relative_to(ROOT)}, {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main("--wine" in sys.argv)
