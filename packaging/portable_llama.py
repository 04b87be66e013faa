"""llama.cpp for common laptops, as a wheel that is built once a machine."""

import shlex
import sys
import tempfile
from pathlib import Path

from places import CACHE, HERE, MACHINE, OLDEST_MACOS, SYSTEM, digest, pinned, run, say

X86_VARIANTS = ("haswell", "alderlake", "icelake")
"""AVX2, AVX-VNNI and AVX-512, on Intel or AMD. The best that a laptop can run is loaded."""
MINGW = {
    "CMAKE_TOOLCHAIN_FILE": HERE / "wine" / "mingw.cmake",
    "CMAKE_PROJECT_llama_cpp_INCLUDE": HERE / "wine" / "wheel.cmake",
}
"""The CMake files that have Linux build for Windows."""


def _flags() -> list[str]:
    flags = ["-DLLAVA_BUILD=OFF", "-DLLAMA_OPENSSL=OFF", "-DGGML_NATIVE=OFF"]
    if SYSTEM == "macos":
        return [*flags, "-DGGML_OPENMP=OFF", f"-DCMAKE_OSX_DEPLOYMENT_TARGET={OLDEST_MACOS}"]
    if MACHINE == "x86_64":
        flags += ["-DGGML_BACKEND_DL=ON", "-DCMAKE_INSTALL_BINDIR=llama_cpp/lib"]
        flags += ["-DGGML_CPU_ALL_VARIANTS=ON", f"-DSTEPRAIL_VARIANTS={','.join(X86_VARIANTS)}"]
    return flags


def wheel(python: Path, *, mingw: bool = False) -> Path:
    """For this system, or with `mingw` for Windows."""
    version, flags = pinned("llama_cpp_python"), _flags()
    files, variables = {}, {"CFLAGS": "", "CXXFLAGS": ""}
    if mingw:
        flags.append("-DGGML_OPENMP=OFF")
        files.update(MINGW)
        variables["SKBUILD_WHEEL_TAGS"] = "py3-none-win_amd64"
    key = digest(SYSTEM, MACHINE, *flags, *(path.read_text("utf-8") for path in files.values()))
    folder = CACHE / f"llama-cpp-python-{version}-portable-{key}"
    if not any(folder.glob("*.whl")):
        say(f"Building llama.cpp for the bundle. This takes minutes, once; it is kept in {folder}")
        folder.mkdir(parents=True, exist_ok=True)
        files["CMAKE_PROJECT_llama.cpp_INCLUDE"] = HERE / "llama.cmake"
        flags += [f"-D{name}={path.as_posix()}" for name, path in files.items()]
        with tempfile.TemporaryDirectory(dir=folder) as draft:
            # pip's own cache ignores CMAKE_ARGS, and the user's CFLAGS may name their processor.
            run(
                *(python, "-m", "pip", "--disable-pip-version-check", "wheel", "--quiet"),
                *("--no-deps", "--no-cache-dir", "--no-binary", "llama-cpp-python"),
                *("--wheel-dir", draft, f"llama-cpp-python=={version}"),
                CMAKE_ARGS=shlex.join(flags),
                **variables,
            )
            for built in Path(draft).glob("*.whl"):
                built.replace(folder / built.name)
    return next(folder.glob("*.whl"))


if __name__ == "__main__":
    print(wheel(Path(sys.executable), mingw="--mingw" in sys.argv))
