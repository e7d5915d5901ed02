"""Lists a copy, and takes its files into the next one without rewriting them."""

import os
import shutil
import stat
from pathlib import Path

# By path, what changes when a file is written or replaced. A folder has an empty tuple.
Listing = dict[str, tuple[int, ...]]


def listing_of(folder: Path, prefix: str = "") -> Listing:
    """Hidden files too. A link counts as a file, and is not followed."""
    listing: Listing = {}
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    for entry in entries:
        status = os.lstat(entry)  # on Windows, the entry's own times can be stale
        if stat.S_ISDIR(status.st_mode):
            listing[prefix + entry.name] = ()
            listing.update(listing_of(Path(entry), f"{prefix}{entry.name}/"))
        else:
            listing[prefix + entry.name] = (status.st_ino, status.st_size, status.st_mtime_ns)
    return listing


def carry(file: Path, to: Path, *, as_link: bool = False) -> None:
    """Give the file a second name, or copy it where the file system has none. Never write to `to` afterwards.

    A symbolic link stays one only `as_link`, since it may lead elsewhere from another place.
    """
    to.parent.mkdir(parents=True, exist_ok=True)
    to.unlink(missing_ok=True)
    if not file.is_symlink():
        try:
            to.hardlink_to(file)
        except (OSError, NotImplementedError):
            _copy(file, to)
    elif as_link or not file.is_file():
        to.symlink_to(file.readlink(), target_is_directory=file.is_dir())
    else:
        _copy(file, to)


def _copy(file: Path, to: Path) -> None:
    shutil.copyfile(file, to)
    with to.open("rb+") as copy:  # the original is about to be deleted
        os.fsync(copy.fileno())
    shutil.copystat(file, to)
