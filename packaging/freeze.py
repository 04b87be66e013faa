"""Builds the bundle in dist/: `python packaging/freeze.py [LLAMA.whl]`.

PyInstaller runs in an environment of its own, with the portable llama.cpp and without the test
packages, so that nothing of theirs can get into the bundle. Name llama.cpp's wheel where this
system cannot compile it, as under Wine.
"""

import shutil
import sys
import venv
from pathlib import Path

import portable_llama
from places import BUILD, BUNDLE, DIST, HERE, ROOT, SYSTEM, digest, run, say

ENVIRONMENT = BUILD / "environment"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if SYSTEM == "windows" else "bin/python")


def prepare_environment(llama: str) -> None:
    recipes = (ROOT / "pyproject.toml", ROOT / "constraints.txt", HERE / "portable_llama.py")
    key = digest(sys.version, str(ROOT), llama, *(path.read_text("utf-8") for path in recipes))
    stamp = ENVIRONMENT / "stamp"
    if not stamp.exists() or stamp.read_text("utf-8") != key:
        venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=SYSTEM != "windows")
    run(
        *(PYTHON, "-m", "pip", "--disable-pip-version-check", "install", "--quiet", "--no-compile"),
        *("--constraint", ROOT / "constraints.txt", llama or portable_llama.wheel(PYTHON)),
        f"{ROOT}[bundle]",
    )
    stamp.write_text(key, "utf-8")


def freeze() -> None:
    run(
        *(PYTHON, "-P", "-m", "PyInstaller", "--noconfirm", "--clean", "--log-level", "WARN"),
        *("--workpath", BUILD, "--distpath", DIST, HERE / "steprail.spec"),
        PYINSTALLER_ZLIB_COMPRESSION_LEVEL="0",  # It starts sooner, and the installers are smaller.
    )
    inside = BUNDLE / "Contents" / "Resources" if SYSTEM == "macos" else BUNDLE
    shutil.copytree(BUILD / "Licences", inside / "Licences")
    if SYSTEM == "linux":
        strip_python(BUNDLE / "_internal")
    elif SYSTEM == "macos":  # The licences came after PyInstaller's own seal.
        run("codesign", "--force", "--deep", "--sign", "-", BUNDLE)


def strip_python(folder: Path) -> None:
    """A Python built from source keeps its debugging data. Stripping can break the wheels' own."""
    run("strip", "--strip-debug", *folder.glob("libpython3*"), *folder.rglob("lib-dynload/*.so"))


if __name__ == "__main__":
    say("Installing the bundle's packages into build/")
    prepare_environment("".join(sys.argv[1:2]))
    say("Freezing")
    freeze()
    run(PYTHON, HERE / "try_imports.py")
    say(f"Built {BUNDLE.relative_to(ROOT)}")
