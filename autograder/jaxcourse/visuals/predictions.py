"""Let the reader commit to a prediction, and then say why it is right or wrong."""

import secrets
from collections.abc import Mapping

from markdown_it import MarkdownIt

from jaxcourse.drawing.style import BORDER, GREEN, ORANGE, PANEL, TEXT, Panel

# Radio buttons and CSS alone: they work after a restart, and on the static site.
STYLE = f"""<style>
.jaxcourse-predict {{border: 1px solid {BORDER}; border-radius: 4px; margin: 0; max-width: 48em;
  padding: .4em .8em .6em; color: {TEXT}; min-width: 0}}
.jaxcourse-predict legend {{font-size: inherit; width: auto; float: none; padding: 0 .3em}}
.jaxcourse-predict label {{display: block; padding: .25em 0; cursor: pointer}}
.jaxcourse-predict input {{margin-right: .6em}}
.jaxcourse-predict .why {{display: none; margin: .1em 0 .3em 1.7em; padding: .3em .7em;
  background: {PANEL}; border-left: 4px solid {ORANGE}}}
.jaxcourse-predict .why.right {{border-color: {GREEN}}}
.jaxcourse-predict label:has(:checked) + .why,
.jaxcourse-predict:has(:checked) .why.right {{display: block}}
.jaxcourse-predict:has(:checked) label {{pointer-events: none}}
</style>"""


def predict(choices: Mapping[str, str], right: str) -> Panel:
    """`choices` maps each answer to why it is right or wrong. Both may use inline Markdown."""
    if right not in choices:
        raise ValueError(f"The right answer {right!r} is not among the choices.")
    inline = MarkdownIt("commonmark", {"html": False}).renderInline
    group = secrets.token_hex(4)
    rows = []
    for choice, why in choices.items():
        kind, verdict = ("right", "✓ This is right.") if choice == right else ("wrong", "✗ No.")
        rows.append(
            f'<label><input type="radio" name="{group}">{inline(choice)}</label>'
            f'<div class="why {kind}"><b>{verdict}</b> {inline(why)}</div>'
        )
    legend = "<legend>Your prediction</legend>"
    html = f'{STYLE}<fieldset class="jaxcourse-predict">{legend}{"".join(rows)}</fieldset>'
    return Panel(html, "\n".join(["Your prediction:", *(f"  ( ) {choice}" for choice in choices)]))
