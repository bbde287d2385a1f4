import re

import nbformat

from jaxcourse.layout import Course


def test_the_index_links_every_module_with_the_time_that_its_assignment_states():
    course = Course.installed()
    cells = nbformat.read(course.lesson("index"), 4).cells
    table = next(cell.source for cell in cells if cell.id == "modules")
    listed = re.findall(r"\]\((\w+)\.ipynb\) \|.*\[Assignment \d+\]\(\.\./(.+?)\) \| (\d+) ", table)

    expected = []
    for module in course.modules():
        title = nbformat.read(course.master(module), 4).cells[0].source
        released = course.released(module).relative_to(course.root).as_posix()
        expected.append((module, released, re.search(r"(\d+) minutes", title)[1]))
    assert listed == expected
