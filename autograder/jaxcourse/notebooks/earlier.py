"""Know the cells of earlier releases by their text, for notebooks that have lost their metadata.

To add a release: python -m jaxcourse.notebooks.earlier RELEASE_FOLDER
"""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path

TABLE = Path(__file__).with_name("earlier_cells.json")


def text_key(source: str) -> str:
    return hashlib.sha256("".join(source.split()).encode()).hexdigest()[:12]


@cache
def earlier_cells(module: str) -> dict[str, str]:
    """The id of each cell that was not the student's to fill in, by its `text_key`."""
    return json.loads(TABLE.read_bytes()).get(module, {})


def add_release(folder: Path) -> None:
    table = json.loads(TABLE.read_bytes())
    for path in sorted(folder.glob("*/*.ipynb")):
        for cell in json.loads(path.read_bytes())["cells"]:
            facts = cell["metadata"].get("nbgrader", {})
            if not facts.get("solution"):
                name = facts.get("grade_id") or cell["id"]
                table.setdefault(path.parent.name, {})[text_key("".join(cell["source"]))] = name
    TABLE.write_text(json.dumps(table, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    add_release(Path(sys.argv[1]))
