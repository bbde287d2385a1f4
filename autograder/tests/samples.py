"""What users stored with release 0.1.0 (commit 4997df4), made by that release's own code.

Never make these again with a later one. The same worked 02_pytrees notebook is in all three: two
right answers, a wrong one, a written answer, and a cell that uses names from the old setup cell.
In the class it is student-1's, whose written answer has a manual mark and a comment.
"""

import tarfile
from pathlib import Path

SAMPLES = Path(__file__).with_name("released")
DOWNLOAD = SAMPLES / "download.zip"
WORKED = "release/02_pytrees/02_pytrees_assignment.ipynb"
EARNED = {"count_params": 2, "sgd_step": 3}
MANUAL_MARK, COMMENT = 1.5, "Say what happens to the small leaf."


def unpack(name, target):
    """`name` is "class" or "workspace". Returns that folder, inside `target`."""
    with tarfile.open(SAMPLES / "folders.tar.xz") as archive:
        members = [member for member in archive if Path(member.name).parts[0] == name]
        archive.extractall(target, members, filter="tar")
    return target / name
