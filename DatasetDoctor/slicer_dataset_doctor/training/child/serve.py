"""Completes an app folder with MONAI Label's own radiology library, and serves it."""

import shutil
import sys
from pathlib import Path

from .lifeline import end_with_parent


def main() -> None:
    end_with_parent()
    from monailabel.main import Main

    command = Main()
    stock = Path(command._get_installed_dir(None, "sample-apps")) / "radiology" / "lib"
    app = Path(sys.argv[sys.argv.index("--app") + 1])
    shutil.rmtree(app / "lib", ignore_errors=True)
    shutil.copytree(stock, app / "lib", ignore=shutil.ignore_patterns("__pycache__"))
    command.run()


if __name__ == "__main__":
    main()
