"""From a key event to the names that bindings use, on any keyboard layout and system."""

import re
import sys

from PySide6.QtCore import QKeyCombination, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

SYSTEM: str = sys.platform
ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
"""The main key, and the keypad's."""
_Modifier = Qt.KeyboardModifier
_CHORD_KEYS = (
    _Modifier.ShiftModifier
    | _Modifier.ControlModifier
    | _Modifier.AltModifier
    | _Modifier.MetaModifier
)
_ROWS = {2: "1234567890", 16: "QWERTYUIOP[]", 30: "ASDFGHJKL;'", 44: "ZXCVBNM,./"}
_BY_SCAN_CODE = {start + i: key for start, row in _ROWS.items() for i, key in enumerate(row)}
_BY_MAC_KEY_CODE = dict(enumerate("ASDFHGZXCV BQWERYT123465=97-80]OU[IP LJ'K;\\,/NM."))
# For events that say nothing of their place, as those of on-screen keyboards.
_BY_CHARACTER = dict(
    zip('ЙЦУКЕНГШЩЗХЪФЫВАПРОЛДЯЧСМИТЬ&É"À', "QWERTYUIOP[]ASDFGHJKLZXCVBNM1230", strict=True)
)
_ON_A_MAC = {"Ctrl": "Cmd", "Alt": "Option", "Meta": "Control"}
"""Qt calls the Command key Ctrl, so that one binding serves every system."""
_NOT_KEYS = (
    Qt.Key.Key_Shift,
    Qt.Key.Key_Control,
    Qt.Key.Key_Alt,
    Qt.Key.Key_Meta,
    Qt.Key.Key_AltGr,
)


def names_of(event: QKeyEvent) -> list[str]:
    """The key as it is typed and then, where the layout calls for it, as a US keyboard has it.

    A Latin letter is never taken by its place: on AZERTY that would turn Q into A.
    """
    key = event.key()
    if key in _NOT_KEYS:
        return []
    held = held_with(event)
    shifted = bool(held & _Modifier.ShiftModifier)
    character = chr(key) if 0x20 < key < 0x10000 else ""
    alt_gr = _Modifier.ControlModifier | _Modifier.AltModifier  # As Windows reports it.
    typed = character and event.text() and event.text().isprintable()
    if typed and held & alt_gr == alt_gr and SYSTEM != "darwin":
        held ^= alt_gr
    unshifted = held ^ _Modifier.ShiftModifier if shifted else held
    key = Qt.Key.Key_Return if key == Qt.Key.Key_Enter else key
    names = [_name(unshifted if character and not character.isalpha() else held, key)]
    place = _place(event) or _BY_CHARACTER.get(character.upper(), "")
    if place.isdigit():
        names += [] if shifted else [_name(held, ord(place))]
    elif place == "/" and character in ".,":
        names.append(_name(unshifted, ord("?" if shifted else "/")))
    elif place and character > "\u024f":
        names.append(_name(held, ord(place)))
    return names


def held_with(event: QKeyEvent) -> Qt.KeyboardModifier:
    """Never take a modifier away with `~`: on Windows, PySide's loses the others too."""
    return event.modifiers() & _CHORD_KEYS


def as_printed(key: str) -> str:
    """A binding's name, in the words that are on this system's keyboards."""
    if SYSTEM != "darwin":
        return key
    return re.sub(r"\b(Ctrl|Alt|Meta)(?=\+)", lambda found: _ON_A_MAC[found[1]], key)


def _name(modifiers: Qt.KeyboardModifier, key: int) -> str:
    name = QKeySequence(QKeyCombination(modifiers, Qt.Key(key))).toString()
    return name.replace("Return", "Enter")


def _place(event: QKeyEvent) -> str:
    if SYSTEM == "darwin":  # Qt has no scan codes there.
        # The code of A is 0, as is that of an event from no keyboard, which has no native flags.
        from_keyboard = event.nativeVirtualKey() or event.nativeModifiers()
        return _BY_MAC_KEY_CODE.get(event.nativeVirtualKey(), "").strip() if from_keyboard else ""
    return _BY_SCAN_CODE.get(event.nativeScanCode() - (0 if SYSTEM == "win32" else 8), "")
