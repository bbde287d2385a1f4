"""Text, code and mathematics as HTML that needs no script and fetches nothing."""

import html
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any
from xml.etree.ElementTree import tostring

import jinja2
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from jaxcourse.grading.intake.remarks import WORD_JOINER

# Takes a picture's address, and gives a `data:` address, or None if it may not be shown.
Pictures = Callable[[str], str | None]
_PICTURE_TAG = re.compile(r"(<img [^<>]*?src=[\"'])(?!data:)([^\"']+)")
_UNSAFE_IN_MATHEMATICS = ("href", "style", "class", "id", "src")
_PYTHON, _SPANS = PythonLexer(), HtmlFormatter(nowrap=True)


@cache
def template(name: str) -> jinja2.Template:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    pages.filters.update(number=number, with_code=with_code, highlighted=highlighted)
    for theme, style in (("light", "default"), ("dark", "github-dark")):
        rules = HtmlFormatter(style=style).get_token_style_defs(".code")
        pages.globals[f"{theme}_code"] = Markup("\n".join(rules))
    return pages.get_template(name)


def number(value: float) -> str:
    return f"{round(value, 2):g}"


def with_code(text: str) -> Markup:
    """Plain text, with what stands in backticks set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html.escape(text)))


@lru_cache(maxsize=512)
def highlighted(code: str) -> Markup:
    return Markup(f'<pre class="code">{highlight(code, _PYTHON, _SPANS)}</pre>')


def rendered(markdown: str, pictures: Pictures | None = None, trusted: bool = False) -> Markup:
    """Only `trusted` text, which the instructor wrote, may hold HTML and links."""

    def embed(tag: re.Match[str]) -> str:
        return tag[1] + ((pictures and pictures(html.unescape(tag[2]))) or "")

    return Markup(_PICTURE_TAG.sub(embed, _html(markdown, trusted)))


@lru_cache(maxsize=512)
def _html(markdown: str, trusted: bool) -> str:
    return _parser(trusted).render(markdown.replace(WORD_JOINER, ""))


@cache
def _parser(trusted: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": trusted})
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True).use(amsmath_plugin)
    for rule in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(rule, _mathematics)
    parser.add_render_rule("link_open", _link)
    return parser if trusted else parser.disable(["link", "autolink", "reference"])


def _link(renderer: Any, tokens: list[Any], index: int, *rest: Any) -> str:
    """A page travels alone, so a link to a file beside the notebook leads nowhere."""
    if not tokens[index].attrs["href"].startswith(("https://", "http://")):
        tokens[index].attrs.clear()
    return renderer.renderToken(tokens, index, *rest)


def _mathematics(_: Any, tokens: list[Any], index: int, *__: Any) -> str:
    """MathML, which browsers draw by themselves."""
    token = tokens[index]
    display = "inline" if token.type == "math_inline" else "block"
    try:
        formula = convert_to_element(token.content, display=display)
        for part in formula.iter():
            # The library's own serialiser would let `\text{<b>}` through as a tag.
            part.text = part.text and html.unescape(part.text)
            for name in _UNSAFE_IN_MATHEMATICS:
                part.attrib.pop(name, None)
        return tostring(formula, encoding="unicode")
    except Exception:  # Its errors for faulty LaTeX share no base class.
        return f"<code>{html.escape(token.content)}</code>"
