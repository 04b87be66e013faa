"""The expert's manual, a topic at a time."""

import re

from PySide6.QtCore import QEvent, QObject, Qt, QUrl
from PySide6.QtGui import QImage, QKeyEvent, QTextDocument
from PySide6.QtWidgets import QDialogButtonBox, QListWidget

from steprail.render.html import Rendered, join, render_markdown
from steprail.system.paths import bundled
from steprail.ui.background import Background
from steprail.ui.help.key_names import with_keys
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.formulas import Formulas
from steprail.ui.widgets.layouts import hbox, push_button
from steprail.ui.widgets.plain_text import as_html
from steprail.ui.widgets.rich_view import RichView
from steprail.ui.window import Window

_PICTURE = re.compile(r"!\[([^]]+)\]\(pictures/([\w-]+)\.png\)")
PICTURE_SCALE = 1.5
"""The pictures' pixels to a point, as on most Windows laptops."""


def topics() -> dict[str, str]:
    """Each heading of the manual, with the Markdown below it."""
    text = bundled("resources", "manual.md").read_text("utf-8")
    parts = (part.partition("\n") for part in text.split("\n## ")[1:])
    return {title: body.strip() for title, _, body in parts}


class ManualDialog(Dialog):
    is_work = True

    def __init__(self, window: Window) -> None:
        super().__init__(window, "Manual")
        self._window, self._topics = window, topics()
        background = Background(self)
        self.finished.connect(background.stop)
        self.contents = QListWidget()
        self.contents.setAccessibleName("Topics")
        self.contents.addItems(list(self._topics))
        self.contents.setFixedWidth(210)
        self.contents.setSpacing(3)
        self.contents.installEventFilter(self)
        self.page = RichView("Manual", window.look, Formulas(self, background.runner))
        self.page.setViewportMargins(14, 0, 8, 0)
        self.page.rebuilt.connect(self._add_pictures)
        roles = QDialogButtonBox.ButtonRole
        self.buttons.addButton(push_button("All the keys…", self._show_keys), roles.ResetRole)
        self.buttons.addButton("Close", roles.RejectRole).setAutoDefault(False)
        self.add((hbox(self.contents, (self.page, 1)), 1))
        self.add_footer(self.buttons)
        self.resize(1000, 640)
        self.contents.currentRowChanged.connect(lambda: self.page.display(self._render))
        self.contents.setCurrentRow(0)
        self.contents.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The arrows choose a topic, and the page keys scroll it."""
        paging = Qt.Key.Key_PageUp, Qt.Key.Key_PageDown
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        return event.key() in paging and self.page.verticalScrollBar().event(event)

    def _render(self) -> Rendered:
        title, look = self.contents.currentItem().text(), self._window.look
        text = with_keys(self._topics[title], self._window, lambda key: f"`` {key} ``")
        parts: list[Rendered | str] = [
            f'<p class="heading" style="font-size:{look.px(20)}px">{as_html(title)}</p>'
        ]
        for paragraph in text.split("\n\n"):
            parts.append(f'<p style="font-size:{look.px(10)}px">&nbsp;</p>')
            if picture := _PICTURE.fullmatch(paragraph):
                parts.append(f'<p><img src="{picture[2]}" alt="{as_html(picture[1])}"></p>')
            else:
                parts.append(render_markdown(paragraph.replace("\n", " "), look.dark))
        return join(parts)

    def _add_pictures(self) -> None:
        """A document loads no file by itself, so it is handed the manual's own pictures."""
        document, look, ratio = self.page.document(), self._window.look, self.devicePixelRatio()
        for _, name in _PICTURE.findall(self._topics[self.contents.currentItem().text()]):
            file = bundled("resources", "pictures", f"{name}{'-dark' if look.dark else ''}.png")
            image = QImage(str(file))
            width = min(look.px(image.width() / PICTURE_SCALE), self.page.viewport().width() - 20)
            smoothly = Qt.TransformationMode.SmoothTransformation
            image = image.scaledToWidth(round(width * ratio), smoothly)
            image.setDevicePixelRatio(ratio)
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
        document.markContentsDirty(0, document.characterCount())

    def _show_keys(self) -> None:
        self._window.run("help.keys")
        self.activateWindow()
        self.page.display(self._render)
