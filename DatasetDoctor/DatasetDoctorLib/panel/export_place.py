"""Where the chosen dataset's copy goes."""

from pathlib import Path

from slicer.i18n import tr as _

from slicer_dataset_doctor.api.copy_places import layout_of_copy, usual_place
from slicer_dataset_doctor.api.source_paths import source_folder
from slicer_dataset_doctor.model.errors import DatasetDoctorError
from slicer_dataset_doctor.model.shell import pasted_path

from .. import desktop
from ..earlier_copies import copy_at, copy_of, earlier_copies
from .panel import Panel


class ExportPlace:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._settings = panel, panel.settings
        self._source_folders: dict[Path, Path] = {}  # of datalists, for which it takes a look at every file

    @property
    def dataset(self) -> str:
        """Empty for the scene."""
        return str(self._panel.folder or "")

    @property
    def text(self) -> str:
        """What was chosen for this dataset, else its earlier copy, else a new folder beside it. A scene has none."""
        chosen, folder = self._settings.get("out").strip(), self._panel.folder
        if chosen and self._settings.get("outFor") in ("", self.dataset or "scene"):
            return chosen
        if folder is None:
            return ""
        if (earlier := copy_of(folder)) and layout_of_copy(Path(earlier.out)):
            return earlier.out
        others = {Path(own.out) for own in earlier_copies() if own.dataset != self.dataset}
        return str(usual_place(self._source_folder(folder), others))

    @property
    def copy(self) -> Path | None:
        """The place, if a copy is there."""
        text = self.text
        return pasted_path(text) if text and layout_of_copy(pasted_path(text)) else None

    def choose(self, text: str) -> None:
        self._settings.set("out", text)
        self._settings.set("outFor", self.dataset or "scene")
        self._panel.changed()

    def browse(self) -> None:
        if folder := desktop.ask_folder(_("Choose where the copy goes"), self.text):
            usable = layout_of_copy(folder) or not any(folder.iterdir())
            self.choose(str(folder if usable else folder / "cleaned"))

    def settled(self) -> Path | None:
        """Asks what it must. None if the user gives up."""
        if not self.text:
            self.browse()
        if not self.text:
            return None
        out = pasted_path(self.text)
        if not out.is_absolute():
            raise DatasetDoctorError(_('"{path}" is not a whole path. Use "Folder..." to choose one.').format(path=out))
        question = _(
            "{path} holds a copy that may be of other data, or made with other settings. Update it from this "
            "dataset? Cases that this dataset lacks are taken out of it."
        )
        if layout_of_copy(out) and not self._is_own(out) and not desktop.confirm(question.format(path=out)):
            return None
        return out

    def _is_own(self, out: Path) -> bool:
        earlier = copy_at(out)
        if earlier is None or earlier.dataset != self.dataset:
            return False
        return bool(self.dataset) or out == self._panel.exported  # one scene is not the next

    def _source_folder(self, chosen: Path) -> Path:
        workspace = self._panel.work.workspace
        if chosen not in self._source_folders and workspace and workspace.session.path == chosen:
            self._source_folders[chosen] = source_folder(workspace.session) or chosen
        return self._source_folders.get(chosen, chosen.parent if chosen.is_file() else chosen)
