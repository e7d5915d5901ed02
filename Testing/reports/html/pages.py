"""Makes a report's page, and reads it back without a browser."""

import io
from base64 import b64decode
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser

import numpy as np
from PIL import Image

from slicer_dataset_doctor import check
from slicer_dataset_doctor.formats.reading import Folder
from slicer_dataset_doctor.model.opinion import CaseOpinion, Judgement
from slicer_dataset_doctor.model.progress import silent
from slicer_dataset_doctor.processes.workers import Workers
from slicer_dataset_doctor.reports.html import render_page
from slicer_dataset_doctor.reports.html.colors import FAULT

HERE = Workers(in_this_thread=True)
_EMPTY = {"meta", "link", "input", "img"}


def diagnosed(path, **options):
    return check(path, **options)._diagnosis


def ranked(suspicion):
    return Judgement("", tuple(CaseOpinion(*own) for own in (suspicion or {}).items()), {}, ())


def rendered(diagnosis, findings=None, *, source="folder", workers=HERE, progress=silent, suspicion=None):
    source = Folder(diagnosis.facts.dataset.root) if source == "folder" else source
    findings = diagnosis.findings if findings is None else findings
    return render_page(replace(diagnosis, findings=findings), source, workers, progress, judgement=ranked(suspicion))


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def __getitem__(self, name):
        return self.attributes[name]

    def all(self, tag=None, css=None, **attributes):
        found = []
        for child in self.children:
            if isinstance(child, Element):
                own = {name.removeprefix("data-"): value for name, value in child.attributes.items()}
                classes = [None, *own.get("class", "").split()]
                if tag in (None, child.tag) and css in classes and attributes.items() <= own.items():
                    found.append(child)
                found += child.all(tag, css, **attributes)
        return found

    def one(self, *arguments, **attributes):
        (found,) = self.all(*arguments, **attributes)
        return found

    @property
    def text(self):
        return " ".join(" ".join(getattr(child, "text", child) for child in self.children).split())


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", {})]

    def handle_starttag(self, tag, attributes):
        closed = {"td": ("td", "th"), "tr": ("td", "th", "tr")}.get(tag, ())
        while self.open[-1].tag in closed:
            self.open.pop()
        element = Element(tag, dict(attributes))
        self.open[-1].children.append(element)
        if tag not in _EMPTY:
            self.open.append(element)

    def handle_endtag(self, tag):
        while self.open.pop().tag != tag:
            pass

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parsed(html):
    parser = _Parser()
    parser.feed(html)
    return parser.open[0]


def page_of(path, **options):
    return parsed(rendered(diagnosed(path, **options)))


def slices_of(page, rule):
    """Axial, coronal and sagittal."""
    return page.one("article", rule=rule).all("svg", "slice")


def pixels(url, mode):
    return np.asarray(Image.open(io.BytesIO(b64decode(url.partition(",")[2]))).convert(mode)).astype(int)


def scan_of(picture):
    return pixels(picture.one("image", "scan")["href"], "L")


def painted(picture, color=FAULT):
    paint = pixels(picture.one("image", "paint")["href"], "RGBA")
    return (paint[..., :3] == color).all(axis=-1) & (paint[..., 3] > 0)


def centre(mask):
    """x and y."""
    assert mask.any()
    return np.argwhere(mask).mean(axis=0)[::-1] + 0.5


def extent(mask):
    """Width and height."""
    return np.ptp(np.argwhere(mask), axis=0)[::-1] + 1


def ring_of(picture):
    return np.array([float(picture.one("circle", "ring")[name]) for name in ("cx", "cy")])
