"""Runs the module without desktop Slicer: Kitware's slicer-core wheel, and stand-ins for what the wheel lacks.

`start()` returns the one window of this process. Nothing here is imported by the product.
"""

from functools import cache


@cache
def start():
    from .display import own_display

    own_display()
    return open_window()


def open_window():
    """On the display that is already set."""
    from .window import Window

    return Window()
