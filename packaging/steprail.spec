# PyInstaller's recipe for all three systems. `freeze.py` runs it in an environment of its own.
import sys

sys.path.insert(0, SPECPATH)

import components
import contents
import icons
from places import BUILD, HERE, OLDEST_MACOS, SYSTEM, VERSION

found = Analysis(
    [str(HERE / "launcher.py")],
    binaries=contents.llama_libraries(),
    datas=contents.data_files(),
    hiddenimports=contents.hidden_modules(),
    excludes=contents.LEFT_OUT_MODULES,
)
scripts = contents.wanted_scripts(found.scripts)
files = contents.wanted_files(found.binaries + found.datas)
components.write(BUILD / "Licences", found.pure + files)

modules = PYZ(found.pure)
icon = icons.write(BUILD, SYSTEM)
# Windows needs two programs: one with a console and pipes, and one that opens no black box.
consoles = {"steprail": SYSTEM != "macos"}
if SYSTEM == "windows":
    consoles["steprail-window"] = False
programs = [
    EXE(modules, scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, files, name="steprail", upx=False)

if SYSTEM == "macos":
    PROJECT = "local.steprail.project"
    BUNDLE(
        folder,
        name="Steprail.app",
        icon=icon,
        version=VERSION,
        bundle_identifier="local.steprail",
        info_plist={
            "CFBundleDisplayName": "Steprail",
            "LSApplicationCategoryType": "public.app-category.productivity",
            "LSMinimumSystemVersion": OLDEST_MACOS,
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Steprail project",
                    "CFBundleTypeRole": "Editor",
                    "CFBundleTypeIconFile": "steprail.icns",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [PROJECT],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": PROJECT,
                    "UTTypeDescription": "Steprail project",
                    "UTTypeConformsTo": ["public.data", "public.content"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["steprail"]},
                }
            ],
        },
    )
