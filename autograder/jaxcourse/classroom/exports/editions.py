"""Copies of the project that install by themselves: the student edition, and the bare package."""

import re
from pathlib import Path

import nbformat

from jaxcourse.authoring.leaks import leaks, text_of
from jaxcourse.authoring.release import is_current
from jaxcourse.classroom.folder import require_new_folder
from jaxcourse.errors import CourseError
from jaxcourse.layout import PACKAGE, Course
from jaxcourse.notebooks.files import read_files, write_files
from jaxcourse.notebooks.master import Master

README = """\
# jaxcourse: student edition

A hands-on JAX course in Jupyter notebooks. With Python 3.11 or newer, in this folder:

```sh
python3 -m venv .venv
. .venv/bin/activate
pip install --constraint autograder/constraints.txt .
jaxcourse start
```

`jaxcourse start` copies the course to `~/jaxcourse-work` and opens its index. On Binder, open
`course/index.ipynb`.

`jaxcourse check NOTEBOOK` runs the visible tests. Your instructor also runs hidden ones.
"""


def package_files() -> dict[str, bytes]:
    """What `pip install` needs, without any of the course."""
    root = Course.installed().root
    files = {
        f"autograder/jaxcourse/{name}": content
        for name, content in read_files(PACKAGE).items()
        if not name.startswith("content/")
    }
    for name in ("pyproject.toml", "environment.yml", "autograder/constraints.txt"):
        files[name] = (root / name).read_bytes()
    return files | {"README.md": README.encode()}


def write_student_edition(course: Course, target: Path, modules: list[str]) -> list[str]:
    """Lessons and released assignments. Returns the modules, all of them if none were chosen."""
    require_new_folder(target)
    masters = [Master.load(course, module) for module in modules or course.modules()]
    left_out = set(course.modules()) - {master.module for master in masters}
    files = {
        f"course/{name}": content
        for name, content in read_files(course.root / "course").items()
        if Path(name).stem not in left_out
    }
    for master in masters:
        if course.has_solutions and not is_current(course, master.module):
            raise CourseError(f"release/{master.module} is out of date. Run `jaxcourse build`.")
        released = read_files(course.root / "release" / master.module)
        files |= {f"release/{master.module}/{name}": data for name, data in released.items()}
    for name in files:
        if left_out and name.startswith("course/") and name.endswith(".ipynb"):
            files[name] = _without_links_to(left_out, files[name])
    for master in masters if course.has_solutions else []:
        for name, content in files.items():
            if name.startswith("release/") and (found := leaks(master, text_of(name, content))):
                raise CourseError(f"{name} shows {found[0]}. Nothing was written.")
    write_files(target, files | package_files() | {".gitignore": b".venv/\n.jaxcourse/\n"})
    return [master.module for master in masters]


def _without_links_to(modules: set[str], content: bytes) -> bytes:
    link = re.compile(rf"\[([^\]]+)\]\([./\w]*(?:{'|'.join(map(re.escape, modules))})[^)]*\)")
    notebook = nbformat.reads(content.decode(), as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = link.sub(r"\1", cell.source)
    return nbformat.writes(notebook).encode()
