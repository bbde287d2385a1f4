"""With `groupshared`, two users of one group each take up the other's work."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from classes import read_csv, write_zip
from needs import needs
from other_users import install_for_everyone, mirror
from small_class import FIRST, ONLY_VISIBLE, RIGHT
from students import cell

from jaxcourse.layout import PACKAGE

pytestmark = pytest.mark.slow
# No account needs to exist for these numbers.
INSTRUCTOR, ASSISTANT, OUTSIDER, MARKERS = 61001, 61002, 61003, 61000
# As the manual has it.
SHARE = "chgrp -R {} . && chmod -R g+rwX . && find . -type d -exec chmod g+s {{}} +"


@pytest.fixture
def campus():
    needs("root", "the instructor and the assistant are two Unix users")
    with tempfile.TemporaryDirectory(prefix="jaxcourse-campus-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def test_an_assistant_and_the_instructor_take_turns(small_template, campus):
    mirror(PACKAGE, campus / "course/autograder/jaxcourse")
    variables = install_for_everyone(campus, campus / "course")
    term = small_template.copy(campus / "class")
    term.configure("CourseDirectory.groupshared = True")
    term.root.chmod(0o700)
    for name, code in (("first", ONLY_VISIBLE), ("second", RIGHT)):
        write_zip(campus / f"{name}.zip", {"ana.ipynb": term.work(code)})
    subprocess.run(["chown", "-R", str(INSTRUCTOR), term.root], check=True)
    subprocess.run(SHARE.format(MARKERS), shell=True, cwd=term.root, check=True)

    def run(user, *command):
        home = campus / str(user)
        home.mkdir(exist_ok=True)
        os.chown(home, user, user)
        done = subprocess.run(
            [campus / "env/bin/python", "-m", *command],
            cwd=term.root,
            env=variables | {"HOME": str(home), "USER": str(user)},
            **{"user": user, "group": user, "extra_groups": [MARKERS], "umask": 0o022},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    for user, upload, grader in (
        (ASSISTANT, "first", ("nbgrader", "autograde")),
        (INSTRUCTOR, "second", ("jaxcourse", "grade")),
    ):
        run(user, "jaxcourse", "collect", FIRST, campus / f"{upload}.zip")
        run(user, *grader, FIRST)
        run(user, "jaxcourse", "export", "marks", FIRST)
    with term.editing() as notebook:
        cell(notebook, "double_two").metadata.nbgrader.points = 4
    for command in (("build",), ("grade",), ("export", "marks")):
        run(ASSISTANT, "jaxcourse", *command, FIRST)
    assert read_csv(term.root / f"{FIRST}_marks.csv", "student_id")["ana"]["score"] == "6"
    assert list(term.root.glob("autograded/*/.*")) == []
    outsider = {"user": OUTSIDER, "group": OUTSIDER, "extra_groups": [], "capture_output": True}
    assert subprocess.run(["ls", term.root], **outsider).returncode != 0
