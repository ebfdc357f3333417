"""Which HTML a page may hold. All that a note's text becomes passes through here."""

import html
import re

import nh3

_TAGS = nh3.ALLOWED_TAGS - {"area", "map", "nav", "header", "footer"} | {"input", "audio", "video"}
_ATTRIBUTES = {
    "*": {"dir"},
    "a": {"href", "title"},
    "abbr": {"title"},
    "img": {"src", "alt", "title", "width", "height"},
    "audio": {"src", "title"},
    "video": {"src", "title", "width", "height"},
    "code": {"class"},
    "details": {"open"},
    "div": {"class", "id", "style"},
    "p": {"style"},
    "span": {"style", "data-block", "data-embed", "data-maths", "data-tag", "data-task"},
    "mark": {"style"},
    "sup": {"class"},
    "input": {"checked"},
    "ol": {"start"},
    "td": {"colspan", "rowspan", "style"},
    "th": {"colspan", "rowspan", "style"},
}
# None of these can load anything, or move text over the app's own controls.
_STYLES = {"color", "background-color", "text-align", "text-decoration"}
_STYLES |= {"font-family", "font-style", "font-weight"}
_PLAYER = {"controls": "", "preload": "metadata"}

_MATHS_TAGS = {"math", "mi", "mn", "mo", "mtext", "mspace", "mrow", "mfrac", "msqrt", "mroot"}
_MATHS_TAGS |= {"msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts"}
_MATHS_TAGS |= {"mprescripts", "mtable", "mtr", "mtd", "mpadded", "mphantom", "menclose", "mstyle"}
_MATHS_ATTRIBUTES = {"display", "displaystyle", "scriptlevel", "mathvariant", "notation", "style"}
_MATHS_ATTRIBUTES |= {"accent", "accentunder", "form", "largeop", "movablelimits", "stretchy"}
_MATHS_ATTRIBUTES |= {"symmetric", "minsize", "maxsize", "lspace", "rspace", "linethickness"}
_MATHS_ATTRIBUTES |= {"width", "height", "depth", "voffset", "columnspan", "rowspan"}
_MATHS_STYLES = _STYLES | {"width", "justify-items", "math-shift", "font-size", "margin-left"}
_MATHS_STYLES |= {f"border-{side}" for side in ("top", "right", "bottom", "left")}
_MATHS_STYLES |= {f"padding-{side}" for side in ("top", "right", "bottom", "left")}

_TAG = re.compile(r"<!--.*?-->|</?([A-Za-z][\w-]*)(?:[^<>\"']|\"[^\"]*\"|'[^']*')*>|<", re.DOTALL)
_ACTIVE = re.compile(r"(?i)[\s/\"']on\w+\s*=|javascript\s*:")
_NESTING = re.compile(r"(?i)<(/?)(?!(?:p|li|t[dhr]|d[dt]|[bh]r|wbr|col|img|input)\b)[a-z]")
_DEEPEST = 500
_ALIGNED = re.compile(r'<(t[dh]) style="text-align:\s*(\w+);?"')
_STYLE = re.compile(r'(<\w+(?: [\w-]+="[^"]*")*?) style="([^"]*)"')


def clean(made: str) -> str:
    """The HTML without anything that could run, load or pass for part of the app."""
    cleaned = nh3.clean(
        made,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=_filter,
        set_tag_attribute_values={
            "input": {"type": "checkbox", "disabled": ""},
            "audio": _PLAYER,
            "video": _PLAYER,
        },
        filter_style_properties=_STYLES,
        url_schemes={"http", "https", "mailto", "data"},
    )
    return _without_inline_styles(_ALIGNED.sub(r'<\1 align="\2"', cleaned))


def clean_maths(mathml: str) -> str:
    """The same for a converted formula. A page's own HTML may hold no MathML."""
    attributes = {"*": _MATHS_ATTRIBUTES}
    return _without_inline_styles(
        nh3.clean(
            mathml, tags=_MATHS_TAGS, attributes=attributes, filter_style_properties=_MATHS_STYLES
        )
    )


def with_active_tags_as_text(written: str) -> str:
    """Escape scripts and the like, which `clean` would drop without a trace."""

    def inert(tag: re.Match[str]) -> str:
        is_plain = (tag[1] or "").lower() in _TAGS - {"input"} and not _ACTIVE.search(tag[0])
        return tag[0] if is_plain or tag[0].startswith("<!--") else html.escape(tag[0], quote=False)

    return _TAG.sub(inert, written)


def is_too_deep(made: str) -> bool:
    """Whether elements nest too deeply to clean, which takes the square of the depth in time."""
    depth = deepest = 0
    for closes in _NESTING.findall(made):
        depth = max(depth - 1, 0) if closes else depth + 1
        deepest = max(deepest, depth)
    return deepest > _DEEPEST


def escaped(text: str) -> str:
    """The text in a spelling that means nothing to markdown or HTML."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", text)


def _without_inline_styles(cleaned: str) -> str:
    """The content security policy forbids `style`, so prose.js applies `data-style`."""
    return _STYLE.sub(lambda tag: tag[1] + (tag[2] and f' data-style="{tag[2]}"'), cleaned)


def _filter(tag: str, name: str, value: str) -> str | None:
    if name == "class":
        return value if re.fullmatch(r"footnote-[a-z-]+|language-[\w+#-]+", value) else None
    if name == "id":
        return f"fn-{value}"  # so that it can't stand in for one of the app's own
    is_data = value.strip().lower().startswith("data:")
    return None if is_data and not (name == "src" and value.startswith("data:image/")) else value
