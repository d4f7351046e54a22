"""Markdown from a repository, as HTML that can run nothing and loads nothing from elsewhere."""

import posixpath
import re
from collections.abc import Callable
from html import escape
from urllib.parse import unquote, urlsplit

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from waypost.planner.browsing.code import STYLES, fenced
from waypost.planner.browsing.editions import Spot
from web.pages import markup, urls

# Keeps a document's ids from standing in for the page's own.
_ID_PREFIX = "md-"
_MOST_DOCUMENTATION = 20_000
_TAGS = {
    *("a", "b", "blockquote", "br", "code", "dd", "del", "details", "div", "dl", "dt", "em"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "hr", "i", "img", "ins", "kbd", "li", "ol", "p", "pre"),
    *("s", "span", "strong", "sub", "summary", "sup", "table", "tbody", "td", "th", "thead", "tr"),
    "ul",
}
_ATTRIBUTES = {
    "*": {"id", "align", "title"},
    "a": {"href"},
    "img": {"src", "alt", "width", "height"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_IMAGE = re.compile(r'<img((?: [a-z]+="[^"]*")*)>')
_ATTRIBUTE = re.compile(r' ([a-z]+)="([^"]*)"')
_CHECKBOX = re.compile(r'<input class="task-list-item-checkbox"( checked)?[^<>]*>')
_SPHINX_BLOCK = re.compile(r"^\.\. (?:code-block|code|sourcecode)::.*$", re.MULTILINE)
_SPHINX_ROLE = re.compile(r"(?::[a-z]{1,20}){1,2}:`[~!]?\.?([^`]{1,200}?)(?:\s<[^`>]{1,200}>)?`")
_SPHINX_NOTE = re.compile(r"^\.\. ([a-z]{1,20}):: *(.*)$", re.MULTILINE)
_JAVADOC_TAG = re.compile(r"\{@(?:code|link|linkplain|literal|value)\s+#?([^`{}]{1,200})\}")
_NOTES = {"versionadded": "Added in", "versionchanged": "Changed in", "deprecated": "Deprecated in"}
# In Sphinx's spelling, and in that of Javadoc and JSDoc. A type before the name is passed over.
_PARAMETER = re.compile(
    r"^(?::param (?:[^:\n]{1,80} )?([^:\s]{1,80}):|@param (?:\{[^\n}]{0,80}\} )?(\S{1,80})(?: -)?)",
    re.MULTILINE,
)
_OUTCOME = re.compile(r"^(?::(return|raise)s?( [\w.]{1,80})?:|@(return|throw)s?\b)", re.MULTILINE)
# Any other field, and an indented `x: meaning`, keep a line of their own.
_BEFORE_A_FIELD = re.compile(r"\n(?=[:@]\w| {2,8}[*\w]{1,40}(?: \([^\n()]{1,80}\))?:)")


def _fence(text: str, language: str, _: str) -> str:
    return "\n".join(markup.code(line) for line in fenced(language, text))


_DOCUMENTS = (
    MarkdownIt("commonmark", {"highlight": _fence})
    .enable(["table", "strikethrough"])
    .use(anchors_plugin, max_level=6)
    .use(front_matter_plugin)
    .use(tasklists_plugin)
)
# Comments are seldom written as Markdown: `__init__`, `*args` and `List<T>` must stay as they are.
_COMMENTS = MarkdownIt("commonmark", {"html": False, "highlight": _fence}).disable(
    [
        "emphasis",
        "heading",
        "lheading",
        "image",
        "link",
        "reference",
        "autolink",
        "escape",
        "entity",
    ]
)


def document(text: str, spot: Spot) -> Markup:
    """`spot` is the document's own, from which its relative links start."""

    def rewritten(tag: str, attribute: str, value: str) -> str | None:
        return _target(value, spot, image=tag == "img") if attribute in ("href", "src") else value

    html = _DOCUMENTS.renderer.render(
        _below_the_title(_DOCUMENTS.parse(text)), _DOCUMENTS.options, {}
    )
    html = _CHECKBOX.sub(lambda found: "☑" if found[1] else "☐", html)
    # The first pass leaves tags regular enough to match; the second has the last word.
    return Markup(_cleaned(_IMAGE.sub(_described, _cleaned(html, rewritten)), None))


def _cleaned(html: str, rewrite: Callable[[str, str, str], str | None] | None) -> str:
    return nh3.clean(
        html,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=rewrite,
        allowed_classes={"span": {*STYLES, "badge"}},
        set_tag_attribute_values={"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
        url_schemes={"http", "https", "mailto"},
        id_prefix=_ID_PREFIX,
    )


def _described(image: re.Match[str]) -> str:
    """An image from elsewhere has lost its address by now, and its description stands for it."""
    attributes = dict(_ATTRIBUTE.findall(image[1]))
    if "src" in attributes:
        return image[0] if "alt" in attributes else f'<img alt="image"{image[1]}>'
    words = attributes.get("alt") or "remote image"
    return f'<span class="badge" title="Images on other hosts are not loaded">{words}</span>'


def documentation(text: str) -> Markup:
    """A symbol's comment or docstring."""
    if len(text) > _MOST_DOCUMENTATION:
        return Markup(f"<p>{escape(text[:_MOST_DOCUMENTATION])}…</p>")
    text = _SPHINX_ROLE.sub(r"`\1`", _SPHINX_BLOCK.sub("", text)).replace("::\n\n", ":\n\n")
    text = _JAVADOC_TAG.sub(lambda found: f"`{' '.join(found[1].split())}`", text)
    text = _PARAMETER.sub(lambda found: f"-   `{found[1] or found[2]}`:", text)
    text = _OUTCOME.sub(lambda f: f"-   {(f[1] or f[3]).title()}s{f[2] or ''}:", text)
    text = _SPHINX_NOTE.sub(_note, text)
    return Markup(_COMMENTS.render(_BEFORE_A_FIELD.sub("  \n", text)))


def _note(found: re.Match[str]) -> str:
    kind, rest = found.groups()
    if kind in _NOTES and rest:
        version, _, rest = rest.partition(" ")
        return f"> {_NOTES[kind]} {version}. {rest}"
    return f"> {'See also' if kind == 'seealso' else kind.title()}: {rest}"


def _below_the_title(tokens: list[Token]) -> list[Token]:
    """Headings go down one level at a time, from the page's own, for those who move by them."""
    open_levels: list[int] = []
    for token in tokens:
        if token.type == "heading_open":
            level = int(token.tag[1])
            open_levels = [each for each in open_levels if each < level] + [level]
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, len(open_levels) + 1)}"
    return tokens


def _target(link: str, spot: Spot, *, image: bool) -> str | None:
    """Whatever is not plainly elsewhere becomes an address in the same repository."""
    try:
        parts = urlsplit(link.strip())
    except ValueError:
        return None
    if parts.scheme or parts.netloc:
        return None if image else link
    fragment = parts.fragment
    if fragment:
        fragment = "#" + (
            fragment if re.fullmatch(r"L\d+(-L\d+)?", fragment) else _ID_PREFIX + fragment
        )
    if not parts.path:
        return None if image else fragment or None
    path = posixpath.normpath(
        posixpath.join("/", posixpath.dirname(spot.path), unquote(parts.path))
    )
    there = Spot(spot.repo, spot.rev, path.strip("/"))
    return urls.url("raw", there) if image else urls.url("blob", there) + fragment
