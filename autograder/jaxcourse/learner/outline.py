"""Where each exercise and question of an assignment begins, and what its reader calls it."""

import re
from dataclasses import dataclass

from jaxcourse.notebooks.master import Master, grade_id, role_of


@dataclass(frozen=True)
class Place:
    title: str
    cell: str


def outline(master: Master) -> dict[str, Place]:
    """By the grade id of each answer, in the notebook's order."""
    places: dict[str, Place] = {}
    headed: list[Place] = []
    for cell in master.notebook.cells:
        role, name = role_of(cell), str(grade_id(cell))
        if role == "text":
            titles = re.findall(r"^#{2,3} (.+)", cell.source, re.MULTILINE)
            headed += [Place(title.strip(), cell.get("id", "")) for title in titles]
        elif role in ("answer", "written"):
            own = [place for place in headed if name in place.title or place.title[:1].isdigit()]
            unnamed = "Written question" if role == "written" else f"`{name}`"
            place = (own or headed or [Place(unnamed, cell.get("id", ""))])[-1]
            if role == "answer" and name not in place.title:
                place = Place(f"{place.title}: `{name}`", place.cell)
            places[name], headed = place, []
    return places
