"""Tell installed libraries from the code of a student or a notebook."""

import os
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path

from jaxcourse.layout import PACKAGE

_NO_FILE = ("<frozen", "<string>")


def library_folders() -> list[Path]:
    """The folders on `sys.path` that packages are installed into."""
    known = [*site.getsitepackages(), site.getusersitepackages()]
    # Clusters add such folders through PYTHONPATH, where only the name tells them from a project.
    names = {Path(folder).name for folder in known}
    return [Path(entry) for entry in sys.path if Path(entry).name in names]


def is_library(filename: str) -> bool:
    """Whether this file is part of Python, of an installed package or of jaxcourse."""
    return filename.startswith(_prefixes())


@cache
def _prefixes() -> tuple[str, ...]:
    folders = [PACKAGE, Path(sysconfig.get_path("stdlib")), *library_folders()]
    return (*(f"{folder}{os.sep}" for folder in folders), *_NO_FILE)
