"""Fills the templates."""

from __future__ import annotations

import re
from base64 import b64encode
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from ...model.assumption import in_few_lines
from ...model.diagnosis import Diagnosis
from ...model.grouping import group_by
from ...model.opinion import NO_JUDGEMENT, Judgement
from ...model.progress import Progress
from ...model.shell import command_line
from ...model.verdict import NextStep
from ...model.version import VERSION
from ...model.volume import Source
from ...model.wording import commas, counted
from ...processes.workers import Workers
from ..verdict import verdict_on
from . import colors, plots
from .case_rows import NOUNS, case_rows
from .measures import class_volumes, scan_topics
from .numbers import rounded
from .pictures.gallery import MOST_STRIPS, Gallery, draw_gallery
from .pictures.requests import SLICE_PIXELS
from .print_style import column_names
from .public_text import public_text
from .rule_table import rule_table, rule_title

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).with_name("templates")
_FLAG = re.compile(r"(?<!\S)--[a-z]+(?:-[a-z]+)*")


def render_page(
    diagnosis: Diagnosis,
    source: Source | None,
    workers: Workers,
    progress: Progress,
    steps: tuple[NextStep, ...] = (),
    judgement: Judgement = NO_JUDGEMENT,
) -> str:
    """The whole report, which loads nothing else. Without a `source` it has no pictures of scans."""
    facts = diagnosis.facts
    volumes = class_volumes(diagnosis)
    rows = case_rows(diagnosis, volumes, judgement.suspicions)
    with_suspicion = any(row.suspicion is not None for row in rows)
    holders = Counter(name for row in rows for name in row.classes)
    class_colors = colors.class_colors(diagnosis.expected.classes, holders)
    order = [row.id for row in rows]
    gallery = draw_gallery(diagnosis, order, class_colors, source, workers, progress) if source else Gallery()
    columns = [
        "",
        *["suspicion"] * with_suspicion,
        "size",
        "spacing",
        *map(public_text(facts.dataset.root), class_colors),
    ]
    style, script = _joined("*.css") + column_names(columns), _joined("*.js")
    environment = _environment(facts.dataset.root)
    environment.globals.update(
        case_numbers={case.id: number for number, case in enumerate(facts.cases)},
        class_colors=class_colors,
        class_numbers={name: number for number, name in enumerate(class_colors)},
    )
    return environment.get_template("page.html").render(
        style=style,
        script=script,
        policy=_policy(style, script),
        layout=facts.dataset.layout,
        expected=diagnosis.expected,
        review=diagnosis.review_line(),
        assumptions=in_few_lines(diagnosis.assumptions),
        verdict=verdict_on(diagnosis, steps),
        rules=rule_table(diagnosis.findings),
        not_checked=group_by(diagnosis.not_checked, lambda entry: entry.reason),
        findings=diagnosis.findings,
        with_pictures=source is not None,
        gallery=gallery,
        sheet_key=gallery.key_of_thumbnails(class_colors),
        with_suspicion=with_suspicion,
        opinion_from=judgement.origin,
        doubts={
            own.case: own.message or (own.not_checked and f"Not judged. {own.not_checked}") for own in judgement.cases
        },
        rows=rows,
        holders=holders,
        volumes=volumes,
        topics=list(scan_topics(diagnosis)),
    )


def _environment(root: Path) -> Environment:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup, escape

    cleaned = public_text(root)
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Markup, a subclass of str, is the templates' own output.
        finalize=lambda value: cleaned(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.filters.update(
        with_flags=lambda text: Markup(_FLAG.sub(r"<code>\g<0></code>", str(escape(cleaned(text))))),
        # A command withholds its own paths, and what is left of it must not be changed.
        shell_words=lambda step: [escape(command_line(word)) for word in step.words(shared=True)],
        counted=counted,
        commas=commas,
        css_color=colors.css_color,
        rule_title=rule_title,
        plot=plots.plot,
        rounded=rounded,
    )
    environment.globals.update(
        VERSION=VERSION,
        NOUNS=NOUNS,
        MOST_STRIPS=MOST_STRIPS,
        SLICE_PIXELS=SLICE_PIXELS,
        PLOT_WIDTH=plots.WIDTH,
        colors=colors,
    )
    return environment


def _joined(pattern: str) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(_TEMPLATES.glob(pattern)))


def _policy(style: str, script: str) -> str:
    """Only the page's own style and script may run, and nothing may be fetched."""
    style_hash, script_hash = (b64encode(sha256(text.encode()).digest()).decode() for text in (style, script))
    return (
        f"default-src 'none'; img-src data:; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "base-uri 'none'; form-action 'none'"
    )
