"""Works the panel as a person does: by mouse and keys, on widgets found by their object names."""

import html
import time
from collections import deque
from contextlib import contextmanager

import psutil
from PySide6 import QtCore, QtWidgets
from PySide6.QtTest import QTest

from . import strict_qt

Qt = QtCore.Qt
_PATIENCE = 300  # seconds; it only keeps a hung test from hanging for ever


class User:
    def __init__(self, window):
        self.window = window
        self.dialogs = []  # the text of each that appeared
        self._answers, self._surprises = deque(), []
        self._agrees = False
        self.clicks = 0  # on buttons and on folded sections
        self._watch = QtCore.QTimer(interval=10, timeout=self._answer_dialog)
        self._watch.start()

    @property
    def panel(self):
        return self.window.widget.panel

    def will_answer(self, *answers):
        """For the next dialogs: True or False to a message, or the text or path to enter."""
        self._answers.extend(answers)

    @contextmanager
    def agreeing(self):
        """Presses OK in whatever message appears."""
        self._agrees = True
        try:
            yield
        finally:
            self._agrees = False

    def _answer_dialog(self):
        dialog = QtWidgets.QApplication.activeModalWidget()
        if dialog is None:
            return
        is_message = isinstance(dialog, QtWidgets.QMessageBox)
        self.dialogs.append(dialog.text() + dialog.detailedText() if is_message else dialog.windowTitle())
        if self._agrees:
            self._answers.append(True)
        if not self._answers:
            self._surprises.append(self.dialogs[-1])
        answer = self._answers.popleft() if self._answers else False
        if answer is False:
            dialog.reject()
        elif is_message:
            dialog.button(QtWidgets.QMessageBox.Ok).click()
        else:
            dialog.findChild(QtWidgets.QLineEdit).setText(str(answer))
            dialog.accept()

    def find(self, name, *, maybe=False):
        widget = self.window.scroll.widget().findChild(QtWidgets.QWidget, name)
        assert maybe or widget is not None, f"The panel has no {name}."
        return widget

    def text(self, name):
        return self.find(name).text()

    def _reach(self, name):
        QTest.qWait(1)
        widget = self.find(name)
        self._unfold(widget.parentWidget())
        assert widget.isEnabled() and widget.isVisible(), f"{name} cannot be used now."
        self.wait(lambda: not widget.size().isEmpty())  # it gets its size some events after its frame unfolds
        return widget

    def _unfold(self, widget):
        if widget is not None:
            self._unfold(widget.parentWidget())
            tabs = widget.parentWidget() and widget.parentWidget().parentWidget()
            if isinstance(tabs, QtWidgets.QTabWidget) and tabs.currentWidget() is not widget:
                QTest.mouseClick(tabs.tabBar(), Qt.LeftButton, pos=tabs.tabBar().tabRect(tabs.indexOf(widget)).center())
                self.clicks += 1
            if widget.property("collapsed"):
                QTest.mouseClick(widget, Qt.LeftButton, pos=QtCore.QPoint(8, 8))
                QTest.qWait(1)
                self.clicks += 1

    def click(self, name, *, wait=True):
        widget = self._reach(name)
        self.clicks += 1
        QTest.mouseClick(widget, Qt.LeftButton, pos=QtCore.QPoint(8, widget.height() // 2))
        if wait:
            self.wait()

    def type(self, name, text):
        field = self._reach(name)
        field.clear()
        field.insert(str(text))
        QTest.keyClick(field, Qt.Key_Return)
        self.wait()

    def choose(self, name, text):
        box = self._reach(name) if isinstance(name, str) else name
        index = box.findText(text)
        assert index >= 0, f"{text} is not among {[box.itemText(n) for n in range(box.count())]}."
        box.setCurrentIndex(index)
        box.activated.emit(index)
        self.wait()

    def press(self, key, modifiers=Qt.NoModifier):
        self.window.main.activateWindow()
        QTest.qWaitForWindowActive(self.window.main)
        QTest.keyClick(self.window.main, key, modifiers)
        self.wait()

    def findings(self):
        """The rows of the list that can be seen, as (group, case, text, item)."""
        tree = self.find("findings")
        groups = (tree.topLevelItem(n) for n in range(tree.topLevelItemCount()))
        items = ((group, group.child(n)) for group in groups for n in range(group.childCount()))
        return [(group.text(0), item.text(0), item.text(1), item) for group, item in items if not item.isHidden()]

    def select(self, case, words=""):
        """Click the first finding of this case whose row holds these words."""
        rows = [item for _, name, text, item in self.findings() if case in name and words in item.toolTip(1)]
        assert rows, f"No finding of {case} says {words!r}: {[row[:3] for row in self.findings()]}"
        self._click_row(rows[0])

    def select_finding(self, finding):
        rows = (item for _, name, _, item in self.findings() if name == ", ".join(finding.cases))
        self._click_row(next(item for item in rows if finding.message in html.unescape(item.toolTip(1))))

    def _click_row(self, item):
        tree = self._reach("findings")
        tree.scrollToItem(item)
        QTest.mouseClick(tree.viewport(), Qt.LeftButton, pos=tree.visualItemRect(item).center())
        self.wait()

    def cases(self):
        """The rows of the case table that are in view."""
        table = self._reach("cases")
        rows = range(table.rowAt(0), min(table.rowAt(0) + 8, table.rowCount())) if table.rowCount() else ()
        return [[table.item(row, column).text() for column in range(table.columnCount())] for row in rows]

    def select_case(self, id):
        table = self._reach("cases")
        row = table.rowAt(0) + [own[0] for own in self.cases()].index(id)
        QTest.mouseClick(table.viewport(), Qt.LeftButton, pos=table.visualItemRect(table.item(row, 0)).center())
        self.wait()

    def let_pass(self, timer):
        """The time that one of the panel's timers is waiting for. Returns how many seconds that was."""
        timer = self.window.scroll.widget().findChild(QtCore.QTimer, timer)
        assert timer.isActive(), "It is not waiting for anything."
        seconds = timer.interval() / 1000
        timer.start(0)
        QTest.qWait(5)
        self.wait()
        return seconds

    def rules(self):
        return sorted(finding.rule for finding in self.panel.work.workspace.report.findings)

    def edited(self):
        """The files that a node differs from."""
        session = self.panel.work.workspace.session
        return [path for case in session.dataset.cases for path in case.files if session.source.file(path) is None]

    def check_folder(self, path):
        self.click("folder")
        self.type("path", path)
        self.click("check")

    def export(self, out, *answers):
        self.type("out", out)
        self.will_answer(*answers)
        self.click("export")

    def classes(self):
        """The table's rows, without the colour."""
        table = self.find("classes")
        return [[table.item(row, n).text() for n in range(1, table.columnCount())] for row in range(table.rowCount())]

    def pick_classes(self, *names):
        table, shown = self._reach("classes"), [row[0] for row in self.classes()]
        for number, name in enumerate(names):
            place = table.visualItemRect(table.item(shown.index(name), 2)).center()
            QTest.mouseClick(table.viewport(), Qt.LeftButton, Qt.ControlModifier if number else Qt.NoModifier, place)

    def edit_class(self, name, heading, text, *, until=None):
        table = self._reach("classes")
        headings = [table.horizontalHeaderItem(n).text().replace("\n", " ") for n in range(table.columnCount())]
        table.setCurrentCell([row[0] for row in self.classes()].index(name), headings.index(heading))
        QTest.keyClick(table, Qt.Key_F2)
        editor = [field for field in table.findChildren(QtWidgets.QLineEdit) if field.isVisible()][-1]
        editor.setText(str(text))
        QTest.keyClick(editor, Qt.Key_Return)
        QTest.qWait(5)
        self.wait(until)

    def children(self):
        """The panel's processes that are still running."""
        running = (child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE)
        return [child for child in running if "answers.pickle" in " ".join(child.cmdline())]

    def wait(self, until=None):
        """Until the panel is idle. Fails on an error in a slot, and on a dialog that nobody expected."""
        deadline = time.monotonic() + _PATIENCE
        QTest.qWait(1)
        while not (until() if until else not (self.panel and self.panel.busy)):
            assert time.monotonic() < deadline, "The panel never became idle."
            self.window.application.processEvents()
            time.sleep(0.005)
        errors, strict_qt.slot_errors[:] = strict_qt.slot_errors[:], []
        if errors:
            raise errors[0]
        surprises, self._surprises = self._surprises, []
        assert not surprises, surprises[0]

    def leave(self):
        self._watch.stop()
        assert not self._answers, f"No dialog asked for {list(self._answers)}."
