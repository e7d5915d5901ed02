"""The report as one self-contained web page."""

from .notebook import notebook_frame
from .page import render_page

__all__ = ["notebook_frame", "render_page"]
