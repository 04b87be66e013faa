"""Theme, zoom and fonts."""

import tomllib
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QToolTip

from steprail.domain.labels import Reward
from steprail.system.paths import bundled
from steprail.system.preferences import Preferences
from steprail.system.presets import LEAST_ZOOM, MOST_ZOOM
from steprail.ui.fonts import add_bundled_fonts, text_font

_READING_PIXELS, _LABEL_PIXELS = 15, 12
_ROLES = {
    "window": ("Window",),
    "card": ("Base", "Button", "ToolTipBase"),
    "panel": ("AlternateBase",),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText", "HighlightedText"),
    "muted": ("PlaceholderText",),
    "selected": ("Highlight",),
    "accent": ("Accent", "Link"),
}


class Look(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._preferences = Preferences()
        self.theme = self._preferences.get("theme", "system")
        self.zoom = min(MOST_ZOOM, max(LEAST_ZOOM, self._preferences.get("zoom", 100)))
        add_bundled_fonts()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def __getitem__(self, name: str) -> QColor:
        return self._colours[name]

    def of(self, reward: Reward | None) -> QColor:
        """None is a judge's abstention."""
        return self._colours["look_closely" if reward is None else reward.name.lower()]

    def px(self, size: float) -> int:
        return round(size * self.zoom / 100)

    def set_theme(self, theme: str) -> None:
        self.theme = theme
        self._preferences.set(theme=theme)
        self._apply()

    def set_zoom(self, percent: int) -> None:
        self.zoom = min(MOST_ZOOM, max(LEAST_ZOOM, percent))
        self._preferences.set(zoom=self.zoom)
        self._apply()

    def _apply(self) -> None:
        system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.dark = self.theme == "dark" or (self.theme != "light" and system_dark)
        folder = bundled("resources", "themes")
        theme = folder / ("dark.toml" if self.dark else "light.toml")
        names = tomllib.loads(theme.read_text("utf-8"))
        self._colours = {name: QColor(value) for name, value in names.items()}
        self.reading_font = text_font(self.px(_READING_PIXELS))
        self.evidence_font = text_font(self.px(14))
        self.details_font = text_font(self.px(13))
        self.label_font = text_font(self.px(_LABEL_PIXELS), QFont.Weight.Medium)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        sheet = Template((folder / "widgets.qss").read_text("utf-8")).substitute(names)
        if sheet != app.styleSheet():
            palette = QPalette(self["card"], self["window"])
            for name, roles in _ROLES.items():
                for role in roles:
                    palette.setColor(QPalette.ColorRole[role], self[name])
                    if name == "text":
                        disabled = QPalette.ColorGroup.Disabled
                        palette.setColor(disabled, QPalette.ColorRole[role], self["muted"])
            if not app.styleSheet():
                app.setStyle("Fusion")
            app.setPalette(palette)
            app.setStyleSheet(sheet)
            # Afterwards, since a style brings back the system's fonts for menus, lists and tips.
            app.setFont(text_font(13))
            QToolTip.setFont(app.font())
        self.changed.emit()
