#!/usr/bin/env bash
# Makes a new Windows 10 for Wine, in STEPRAIL_PREFIX if that is set, and fills the gaps in Wine 8
# that Steprail's libraries fall into. None of this goes into a bundle.
source "$(dirname "$0")/common.sh"
system=$WINEPREFIX/drive_c/windows/system32

[[ ! -e $WINEPREFIX ]] || fail "$WINEPREFIX is there already."
unset DISPLAY WAYLAND_DISPLAY
wine winecfg -v win10
stop_wine

# NumPy calls crealf, which Wine's own C library lacks.
cp --remove-destination "$windows_python/ucrtbase.dll" "$system"
for name in bcryptprimitives icuuc; do
    x86_64-w64-mingw32-gcc-posix -shared -o "$system/$name.dll" "$here/$name.c"
done
# With a colour profile Qt calls WcsCreateIccProfile, which Wine lacks, and is left with no screen.
rm -f "$system"/spool/drivers/color/*.icm
# Documents, Desktop and the like would be this user's real home.
find "$WINEPREFIX/drive_c/users" -maxdepth 2 -type l -delete -exec mkdir {} \;
