"""The one text normalization, applied before tokenization to documents, seeds and reviews.

It removes export artefacts and typographic variation. Archives keep the text as it was read, so a
change here needs only a higher `TOKENIZER_VERSION`.
"""

import html
import re
from collections.abc import Callable
from typing import NamedTuple

import polars as pl
lazy from ftfy import fix_encoding

from relsets.text.hyphenation import Dehyphenator

# Only artefacts that are nested this deep, such as "<<<b>b>b>", need more passes.
MAX_PASSES = 20

_CHARACTER_MAP = {
    **dict.fromkeys("’ʼ＇ꞌ", "'"),
    **dict.fromkeys("‐‑﹣－", "-"),
    **dict.fromkeys("\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000", " "),
    **dict.fromkeys(map(chr, range(0x2000, 0x200B)), " "),
    **dict.fromkeys("\u200b\u2060\ufeff\x01†‡", ""),
    "＃": "#",
}
_INLINE_TAGS = (
    "a|abbr|b|big|cite|code|del|em|font|i|img|ins|kbd|mark|s|small|span|strike|strong|sub|sup|tt|u"
    "|wbr"
)
_BLOCK_TAGS = "blockquote|br|center|d[dlt]|div|h[1-6r]|li|[ou]l|p|pre|t[dhr]|table|tbody|thead"
_ATTRIBUTES = r"(?:\s+[\w:-]+\s*=[^<>]*)?\s*/?"
_ENTITY = (
    r"&#5[56][0-9]{3};&#5[67][0-9]{3};"  # a UTF-16 surrogate pair
    r"|&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
)
# A UTF-8 lead byte and a continuation byte, decoded as Latin-1 or Windows-1252.
_MOJIBAKE = r"[Â-ð][\x80-\xBF€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|Ã |‚Ä|√[©®°±≠≥∂º§]"
_ESCAPE = re.compile(
    r"""(?P<literal>(?:\b[A-Za-z]:|(?<!\S)\\\\\w+)\\\S*  # a Windows path, or a LaTeX command
        | \\(?:nabla|neq|nu|notin|newcommand|newline|times|text\w*|theta|tau|tan|tilde|to|top)\b)
    | (?<!\\)(?:
        (?P<code_units>(?:\\++u[0-9a-fA-F]{4})+)
        | (?P<bytes>(?:\\++x[89a-fA-F][0-9a-fA-F])+)
        | \\++U(?P<code_point>000[12][0-9a-fA-F]{4})
        | \\++(?P<character>r\\++n|r(?![a-z])|[nt"'/*_])
    )""",
    re.VERBOSE,
)
_ESCAPED_CHARACTERS = {"n": "\n", "r": "\n", "t": " "}
_BROKEN_WORD = re.compile(r"(?<![\w-])([\w-]*[^\W\d_]{2}-)[ \r]*\n *(?=([a-z]{2}[\w-]*))")
_AUXILIARIES = "(?i:ai|are|ca|could|did|do|does|had|has|have|is|should|was|were|wo|would)"
_SUPERSCRIPT = "[⁰¹²³⁴-⁹]"
_LINK_TARGET = r"(?:https?://|/)(?:[^\s()]|\([^\s()]*\))*"
_EMPHASIZED = r"[^\s{0}^-](?:[^\n{0}]*[^\s{0}])?"  # not the middle of "^_^ -_-"


class _Rule(NamedTuple):
    trigger: str  # a cheap pattern that selects the texts to rewrite
    rewrite: Callable[[pl.Series], pl.Series]


def _build_regex_rule(trigger: str, pattern: str, replacement: str) -> _Rule:
    return _Rule(trigger, lambda texts: texts.str.replace_all(pattern, replacement))


def _build_function_rule(trigger: str, function: Callable[[str], str]) -> _Rule:
    return _Rule(trigger, lambda texts: pl.Series(map(function, texts), dtype=pl.String))


def _repair_encoding(text: str) -> str:
    # By line, because one document may join text from several sources.
    lines = text.split("\n")
    return "\n".join(fix_encoding(line) if re.search(_MOJIBAKE, line) else line for line in lines)


def _decode_entities(texts: pl.Series) -> pl.Series:
    entities = texts.str.extract_all(_ENTITY).explode().drop_nulls().unique()
    decoded = {entity: _decode_entity(entity) for entity in sorted(entities, key=len, reverse=True)}
    return texts.str.replace_many(decoded, leftmost=True) if decoded else texts


def _decode_entity(entity: str) -> str:
    if entity.count("&") > 1:
        code_units = "".join(chr(int(number)) for number in re.findall("[0-9]+", entity))
        return code_units.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = html.unescape(entity)
    # `html.unescape` decodes a prefix of an unknown entity: "&notes;" would become "¬es;".
    return entity if text[1:].endswith(";") else text


def _decode_escape(match: re.Match[str]) -> str:
    if code_units := match["code_units"]:
        return bytes.fromhex(re.sub(r"[\\u]", "", code_units)).decode("utf-16-be", "ignore")
    if byte_escapes := match["bytes"]:
        data = bytes.fromhex(re.sub(r"[\\x]", "", byte_escapes))
        return data.decode("utf-8", "ignore") or data.decode("latin-1")
    if code_point := match["code_point"]:
        return chr(int(code_point, 16))
    if character := match["character"]:
        return _ESCAPED_CHARACTERS.get(character[0], character)
    return match["literal"]


def _join_broken_words(text: str) -> str:
    dehyphenator = Dehyphenator(text)
    return _BROKEN_WORD.sub(lambda match: dehyphenator.format_line_end(*match.groups()), text)


_RULES = [
    _build_function_rule(_MOJIBAKE, _repair_encoding),
    _build_function_rule(r"""\\[nrtuUx"'/*_]""", lambda text: _ESCAPE.sub(_decode_escape, text)),
    _build_regex_rule("&amp;amp;", "&(?:amp;)+", "&"),
    _Rule(_ENTITY, _decode_entities),
    _build_regex_rule("<sup>", r"([\p{L}]{3}|[.,;])<sup>[\d,–-]+</sup>", "$1"),
    _build_regex_rule("<!--", "<!--[^<>]*-->", ""),
    _build_regex_rule("</?[a-zA-Z]", rf"(?i)</?(?:{_INLINE_TAGS}){_ATTRIBUTES}>", ""),
    _build_regex_rule("</?[a-zA-Z]", rf"(?i)</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}>", "\n"),
    _build_regex_rule(r"\]\([h/]", rf"!?\[([^\[\]\n]*)\]\({_LINK_TARGET}\)", "$1"),
    *(
        _build_regex_rule(
            re.escape(mark),
            rf"(^|[^\w{mark[0]}])(?:{re.escape(mark)}){{1,3}}({_EMPHASIZED.format(mark[0])})"
            rf"(?:{re.escape(mark)}){{1,3}}($|[^\w{mark[0]}])",
            "$1$2$3",
        )
        for mark in ("*", "_", "~~")
    ),
    _build_regex_rule("\xad", "\xad(?:\r?\n)?", ""),
    _Rule(f"[{''.join(_CHARACTER_MAP)}]", lambda texts: texts.str.replace_many(_CHARACTER_MAP)),
    _build_regex_rule(r"\r[^\n]", r"\r+([^\r\n])", " $1"),
    _build_regex_rule("[™®℠℗]", "[™®℠℗]\ufe0f?", ""),
    _build_regex_rule("[‘‛´`′ʻʹ]", r"(\p{L})[‘‛´`′ʻʹ](\p{L})", "$1'$2"),
    _build_regex_rule(r"\p{L}[‒–−⁃]", r"(\p{L})[‒–−⁃]([\p{L}\d])", "$1-$2"),
    _build_regex_rule(
        r"[nN][\x{FFFD}?\x22; ]+[tT](?-u:\b)",
        rf"(?-u:\b)({_AUXILIARIES}[nN])(?:\x{{FFFD}}+|[?\x22; ])([tT])($|[^\w'-])",
        "$1'$2$3",
    ),
    _build_regex_rule(
        "\ufffd|''|#39;", r"(\p{L})(?:\x{FFFD}+|''| ?#39;)(s|t|ll|re|ve|d|m)(?-u:\b)", "$1'$2"
    ),
    # A unit or a variable keeps its exponent: km², x³.
    _build_regex_rule(
        _SUPERSCRIPT, rf"(\p{{L}}{{3}}|[.,;]){_SUPERSCRIPT}+(?:[,⁻–]{_SUPERSCRIPT}+)*", "$1"
    ),
    _build_regex_rule(
        r"\[[1-9]", r"(\p{L}{3}|[.,;])(?:\[[1-9]\d{0,2}(?:[,–-] ?\d{1,3})*\])+", "$1"
    ),
    _build_regex_rule(r"\((?:R|TM|tm)\)|©", r"(\p{L})(?:\((?:R|TM|tm)\)|©)", "$1"),
    _build_regex_rule("[*§¶]", r"(\p{L}{3})[*§¶]{1,3}($|[\s.,;])", "$1$2"),  # a footnote sign
    _build_function_rule(r"-[ \r]*\n *[a-z]{2}", _join_broken_words),
]
_ANY_TRIGGER = "|".join(dict.fromkeys(rule.trigger for rule in _RULES))


def normalize_texts(texts: pl.Series) -> pl.Series:
    """Return the normalized texts. Idempotent: the rules repeat until no text changes."""
    pending_rows = texts.str.contains(_ANY_TRIGGER).arg_true()
    for _ in range(MAX_PASSES):
        if pending_rows.is_empty():
            break
        before = texts.gather(pending_rows)
        after = _apply_rules(before)
        texts = texts.clone().scatter(pending_rows, after)
        pending_rows = pending_rows.filter((before != after) & after.str.contains(_ANY_TRIGGER))
    return texts


def _apply_rules(texts: pl.Series) -> pl.Series:
    for trigger, rewrite in _RULES:
        if len(rows := texts.str.contains(trigger).arg_true()):
            texts = texts.clone().scatter(rows, rewrite(texts.gather(rows)))
    return texts
