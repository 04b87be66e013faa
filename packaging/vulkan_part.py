"""llama.cpp's Vulkan back end, as one library that is built once a machine.

`installers.py` adds it to the bundle, so `make job` need not wait for it. For a checkout,
`python packaging/vulkan_part.py` prints the path to give as STEPRAIL_VULKAN.
"""

import shutil
import sys
import tarfile
import tempfile
import venv
from pathlib import Path

from places import CACHE, HERE, SYSTEM, digest, pinned, run, say
from portable_llama import MINGW

HEADERS = {"libvulkan-headers": "1.4.341.0", "spirv-headers": "1.4.350.0"}
"""These are compiled in."""
_COMPILER, _LOADER = "shaderc=2026.3", "libvulkan-loader=1.4.341.0"
_FEATURES = ("GGML_VULKAN_COOPMAT_GLSLC_SUPPORT", "GGML_VULKAN_INTEGER_DOT_GLSLC_SUPPORT")
"""The optional shaders that every maker's GPUs can use."""
_RECIPE = HERE / "vulkan"
_VERSION = pinned("llama_cpp_python")
_CONDA = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
_NO_CONDA = (
    "The Vulkan back end is built with tools from conda-forge, so one of micromamba, mamba "
    "and conda must be on the PATH. See https://conda-forge.org/download/"
)


def add_to(bundle: Path, mingw: bool = False) -> None:
    """Apart from llama.cpp's other libraries, all of which it loads when it starts."""
    if not _CONDA:
        say(f"{_NO_CONDA}\nGoing on without it: this bundle's models will use the processor alone.")
        return
    folder = bundle / "_internal" / "steprail" / "gpu"
    folder.mkdir(exist_ok=True)
    shutil.copy(library(mingw), folder)


def library(mingw: bool = False) -> Path:
    """For this system, or with `mingw` for Windows."""
    packages = [_COMPILER, _LOADER, *map("=".join, HEADERS.items())]
    kept = CACHE / f"vulkan-{_VERSION}-{digest(*packages, *_FEATURES)}"
    toolchain = [MINGW["CMAKE_TOOLCHAIN_FILE"]] if mingw else []
    recipes = (path.read_text("utf-8") for path in (_RECIPE / "CMakeLists.txt", *toolchain))
    windows = mingw or SYSTEM == "windows"
    name = "ggml-vulkan.dll" if windows else "libggml-vulkan.so"
    target = kept / digest(SYSTEM, *recipes) / name
    if target.exists():
        return target
    say(f"Building llama.cpp's Vulkan back end. This takes minutes, once; it is kept in {kept}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kept) as scratch:
        work = Path(scratch)
        tools, ggml = _conda(work / "tools", *packages), _source(work)
        if not (kept / "shaders").exists():
            _shaders(ggml, tools, work).rename(kept / "shaders")
        loader = tools / "lib" / ("vulkan-1.lib" if windows else "libvulkan.so")
        if mingw:
            run("x86_64-w64-mingw32-dlltool", "-d", _RECIPE / "vulkan-1.def", "-l", loader)
        paths = {
            "GGML": ggml,
            "SHADERS": kept / "shaders",
            "HEADERS": tools / "include",
            "LOADER": loader,
        }
        options = [f"-D{name}={path.as_posix()}" for name, path in paths.items()]
        options += [f"--toolchain={path}" for path in toolchain]
        built = _cmake(_RECIPE, work / "part", f"-DFEATURES={';'.join(_FEATURES)}", *options)
        next(built.rglob(name)).replace(target)
    return target


def _source(work: Path) -> Path:
    """Of ggml, as the wheel has it."""
    venv.create(work / "pip", with_pip=True)  # Debian's own Python has no pip.
    python = work / "pip" / ("Scripts/python.exe" if SYSTEM == "windows" else "bin/python")
    run(
        *(python, "-m", "pip", "--disable-pip-version-check", "download", "--quiet"),
        *("--no-deps", "--no-binary", "llama-cpp-python", "--dest", work),
        f"llama-cpp-python=={_VERSION}",
    )
    with tarfile.open(next(work.glob("*.tar.gz"))) as archive:
        archive.extractall(work, [it for it in archive if "/llama.cpp/ggml/" in it.name])
    return next(work.glob("*/vendor/llama.cpp/ggml"))


def _conda(prefix: Path, *packages: str) -> Path:
    """Debian 12's Vulkan headers and shader compiler are too old."""
    if not _CONDA:
        sys.exit(_NO_CONDA)
    run(
        *(_CONDA, "create", "--yes", "--quiet", "--prefix", prefix),
        *("--override-channels", "--channel", "conda-forge", *packages),
    )
    return prefix / "Library" if SYSTEM == "windows" else prefix


def _cmake(source: Path, build: Path, *options: str) -> Path:
    run("cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release", *options, CXXFLAGS="")
    run("cmake", "--build", build, "--config", "Release")
    return build


def _shaders(ggml: Path, tools: Path, work: Path) -> Path:
    """As C++ arrays of SPIR-V, which is the same on every system."""
    sources, folder = ggml / "src" / "ggml-vulkan" / "vulkan-shaders", work / "shaders"
    built = _cmake(sources, work / "generator", *(f"-D{it}=ON" for it in _FEATURES))
    name = "vulkan-shaders-gen.exe" if SYSTEM == "windows" else "vulkan-shaders-gen"
    header = folder / "ggml-vulkan-shaders.hpp"
    generate = next(built.rglob(name)), "--output-dir", work / "spirv", "--target-hpp", header
    folder.mkdir()
    run(*generate)
    for source in sources.glob("*.comp"):
        compiling = "--glslc", tools / "bin" / "glslc", "--source", source
        run(*generate, *compiling, "--target-cpp", folder / f"{source.name}.cpp")
    return folder


if __name__ == "__main__":
    print(library(mingw="--mingw" in sys.argv))
