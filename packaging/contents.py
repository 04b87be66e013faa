"""What goes into a bundle and what stays out. Runs inside PyInstaller."""

import json
import re
import sysconfig
from functools import cache
from pathlib import Path

from places import BUILD, HERE, SYSTEM, output

Entry = tuple[str, str, str]
"""As PyInstaller lists a file: its place in the bundle, its source and its kind."""

SITE = Path(sysconfig.get_path("platlib"))

LEFT_OUT_MODULES = [
    # Under the GPL, or linked to a library that is.
    *("readline", "_dbm", "_gdbm", "krippendorff"),
    # Optional for whoever imports them.
    *("_curses", "curses", "_uuid", "tkinter", "hf_xet", "setuptools", "pkg_resources", "pip"),
    *("PyInstaller", "pydoc_data", "PySide6.QtNetwork", "PySide6.QtDBus"),
    *("llama_cpp.server", "gguf.scripts", "alembic.testing", "sqlalchemy.testing", "numpy.f2py"),
    # Pillow only checks images: it draws nothing, and Qt could not show an AVIF.
    *("PIL.ImageTk", "PIL.ImageQt", "PIL._imagingtk", "PIL._imagingft", "PIL._avif"),
    # Parquet on a local disk needs none of Arrow's clouds, servers or other formats.
    *(
        f"pyarrow.{prefix}{name}"
        for prefix in ("", "_")
        for name in (
            *("s3fs", "gcsfs", "azurefs", "hdfs", "flight", "substrait", "acero", "orc", "cuda"),
            *("dataset", "dataset_orc", "dataset_parquet", "dataset_parquet_encryption"),
            *("parquet_encryption", "parquet.encryption", "pyarrow_cpp_tests", "conftest"),
        )
    ),
]
_LEFT_OUT_FILES = re.compile(
    r"""
    ^pyarrow/(include|includes|src|tests)/ | ^pyarrow/.*\.(pxd|pxi|pyx|pyi|lib)$
    | arrow_(python_)?(flight|s3|gcs|azure) | ^PySide6/.*translations/ | opengl32sw
    | Qt6?(VirtualKeyboard|Charts|Graphs|Quick|Qml|Pdf|Network) | __pycache__
    | ^(api-ms-win-[\w-]+|ucrtbase)\.dll$  # Windows has had its own since version 10.
    """,
    re.VERBOSE,
)
_QT_PLUGINS = re.compile(
    r"""
    platforms/(lib)?q(xcb|wayland|windows|cocoa|offscreen|minimal)\. | styles/
    | platforminputcontexts/lib(compose|ibus) | platformthemes/libqxdgdesktopportal
    | wayland-shell-integration/libxdg-shell | wayland-decoration-client/
    | (imageformats|iconengines)/(lib)?qsvg | imageformats/(lib)?q(jpeg|gif|webp|tiff)\.
    """,
    re.VERBOSE,
)
"""PNG and BMP need no plugin."""
_LLAMA_OPENED = re.compile(r"(lib)?(llama|ggml-cpu-\w+)\.(so|dylib|dll)")
_LLAMA_LINKED = re.compile(r"(lib)?ggml(-[a-z]+)?\.(so\.\d+|\d+\.dylib|dll)")
_ON_EVERY_LINUX = re.compile(
    r"ld-linux|lib(c|m|dl|rt|pthread|util|crypt|resolv|z|gcc_s|stdc\+\+|wayland-\w+)\.so"
)
_ON_EVERY_DESKTOP = re.compile(
    r"lib(EGL|GL|X11|X11-xcb|xcb|fontconfig|freetype|dbus-1|glib-2.0|gthread-2.0)\.so"
)
# For symbols, code and Chinese, Japanese and Korean, which Windows and macOS always have fonts for.
_LINUX_FONTS = (
    *(f"DejaVuSans{kind}.ttf" for kind in ("", "-Bold", "Mono", "Mono-Bold")),
    "NotoSansCJK-Regular.ttc",
)


def hidden_modules() -> list[str]:
    """Those imported by name: commands, helper processes, and what migrations and Arrow use."""
    paths = (path.relative_to(SITE).with_suffix("") for path in (SITE / "steprail").rglob("*.py"))
    own = [".".join(path.parts) for path in paths if path.parts[1] != "migrations"]
    others = ["alembic.context", "alembic.op", "zoneinfo", "tzdata"]
    return [*(name.removesuffix(".__init__") for name in own), *others]


def data_files() -> list[tuple[str, str]]:
    folders = ("steprail/resources", "steprail/migrations", "ziamath/fonts", "ziafont/fonts")
    files = [(str(SITE / folder), folder) for folder in folders]
    files += [(str(path), "latex2mathml") for path in (SITE / "latex2mathml").glob("*.txt")]
    for name in ("sqlalchemy", "alembic", "numpy", "ziamath", "llama_cpp_python"):  # For `doctor`.
        files += [(str(it), it.parent.name) for it in SITE.glob(f"{name}-*.dist-info/METADATA")]
    if SYSTEM != "linux":
        return files
    files.append((str(HERE / "linux" / "steprail.*"), "desktop"))  # For a kit's install.sh.
    for name in _LINUX_FONTS:
        font = next(Path("/usr/share/fonts").rglob(name), None)
        if font is None:
            raise SystemExit(f"{name} is missing: install fonts-dejavu-core and fonts-noto-cjk.")
        files.append((str(font), "steprail/resources/fonts"))
    return files


def llama_libraries() -> list[tuple[str, str]]:
    """The wheel has each under three names. Only the one that it is loaded by is taken."""
    libraries = (SITE / "llama_cpp" / "lib").iterdir()
    return [
        (str(path), "llama_cpp/lib")
        for path in libraries
        if _LLAMA_OPENED.fullmatch(path.name) or _LLAMA_LINKED.fullmatch(path.name)
    ]


def wanted_scripts(scripts: list[Entry]) -> list[Entry]:
    """On Linux, without the hooks that would import Qt and multiprocessing into every command."""
    needless = ("pyi_rth_pyside6", "pyi_rth_multiprocessing") if SYSTEM == "linux" else ()
    return [entry for entry in scripts if entry[0] not in needless]


def wanted_files(entries: list[Entry]) -> list[Entry]:
    kept = [entry for entry in entries if is_wanted(Path(entry[0]).as_posix())]
    return _for_linux(kept) if SYSTEM == "linux" else kept


def is_wanted(place: str) -> bool:
    if place.startswith("PySide6/") and "/plugins/" in place:
        return bool(_QT_PLUGINS.search(place))
    return not _LEFT_OUT_FILES.search(place)


def _for_linux(entries: list[Entry]) -> list[Entry]:
    """Only libraries that something links to, and no symbolic links, which a FAT stick lacks."""
    libraries = {Path(entry[0]).name: entry for entry in entries if entry[2] == "BINARY"}
    opened = [entry for entry in entries if _is_opened(entry)]
    waiting, linked, desktop = list(opened), set(opened), set()
    while waiting:
        for name in _needs(waiting.pop()[1]):
            if _ON_EVERY_DESKTOP.match(name):
                desktop.add(name)
            elif name not in libraries:
                raise SystemExit(f"{name} is needed but was not found; see scripts/setup.sh.")
            elif libraries[name] not in linked:
                linked.add(libraries[name])
                waiting.append(libraries[name])
    spares = _spares(desktop, {Path(entry[0]).name for entry in linked})
    return [entry for entry in entries if entry[2] == "DATA"] + sorted(linked) + spares


def _is_opened(entry: Entry) -> bool:
    """By its name, as a module or a plugin is. PyInstaller takes Arrow's `lib` for a library."""
    place, _, kind = entry
    by_name = re.search(r"/plugins/|^libpython3|\.cpython-", place)
    by_name = by_name or _LLAMA_OPENED.fullmatch(Path(place).name)
    return kind == "EXTENSION" or (kind == "BINARY" and bool(by_name))


def _spares(wanted: set[str], carried: set[str]) -> list[Entry]:
    """Desktop libraries for a system that lacks them, and the plan that launcher.py loads by."""
    listed = re.findall(r"(\S+) \(.*\) => (\S+)", output("/sbin/ldconfig", "-p"))
    system = dict(reversed(listed))  # The first of each name is this architecture's.
    needs: dict[str, list[str]] = {}
    waiting = sorted(wanted)
    while waiting:
        if (name := waiting.pop()) not in needs:
            needs[name] = [it for it in _needs(system[name]) if it not in carried]
            waiting += needs[name]
    plan = BUILD / "spare.json"
    plan.write_text(json.dumps({"wanted": sorted(wanted), "needs": needs}, indent=1))
    spares = [(f"spare/{name}", system[name], "BINARY") for name in needs]
    return [*spares, ("spare/spare.json", str(plan), "DATA")]


@cache
def _needs(library: str) -> list[str]:
    names = re.findall(r"\(NEEDED\).*\[(.*)\]", output("readelf", "--dynamic", library))
    return [name for name in names if not _ON_EVERY_LINUX.match(name)]
