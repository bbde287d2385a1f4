"""Fit the course's pages to the modules that an edition holds."""

import re
from urllib.parse import quote

import nbformat

_TABLE_ROW = re.compile(r"^\|[^|\n]*\]\((?:\./)?([\w-]+)\.ipynb[^\n]*\n?", re.MULTILINE)
_EMPTY_TABLE = re.compile(r"^\|.*\n\|[-:| ]+$\n?(?!\n?\|)", re.MULTILINE)
_LINK = re.compile(
    r"\[([^\]]+)\]\((?:\.\./release/([\w-]+)/|(?:[./]*course/)?([\w-]+)\.ipynb)[^)]*\)"
)


def without_modules(content: bytes, left_out: set[str], drop_rows: bool = False) -> bytes:
    """Links to these modules become plain text. With `drop_rows`, their rows in tables go."""
    notebook = nbformat.reads(content.decode(), as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            if drop_rows:
                kept = _TABLE_ROW.sub(lambda row: "" if row[1] in left_out else row[0], cell.source)
                cell.source = _EMPTY_TABLE.sub("*Nothing here is released yet.*\n", kept)
            cell.source = _LINK.sub(
                lambda link: link[1] if (link[2] or link[3]) in left_out else link[0], cell.source
            )
    return nbformat.writes(notebook).encode()


def with_own_modules(index: bytes, modules: list[str], files: set[str]) -> bytes:
    """The index, with a list of those `modules` that it does not link to yet."""
    notebook = nbformat.reads(index.decode(), as_version=4)
    linking = [n for n, cell in enumerate(notebook.cells) if _TABLE_ROW.search(cell.source)]
    text = "\n".join(cell.source for cell in notebook.cells)
    items = [_item(module, files) for module in modules if f"release/{module}/" not in text]
    if items:
        source = "\n".join(["## From your instructor", "", *items])
        cell = nbformat.v4.new_markdown_cell(source, id="own-modules")
        notebook.cells.insert(linking[-1] + 1 if linking else 1, cell)
    return nbformat.writes(notebook).encode()


def _item(module: str, files: set[str]) -> str:
    def link(text: str, name: str) -> str:
        plain = re.sub(r"[][<>*_`$&\\]", r"\\\g<0>", text)
        return f"[{plain}](../{quote(name)})"

    lesson = f"course/{module}.ipynb"
    notebooks = sorted(
        n for n in files if re.fullmatch(rf"release/{re.escape(module)}/[^/]+\.ipynb", n)
    )
    links = [link("Lesson", lesson)] if lesson in files else []
    links += [link(name.rpartition("/")[2].removesuffix(".ipynb"), name) for name in notebooks]
    return f"- {' · '.join(links)}"
