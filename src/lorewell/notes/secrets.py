"""Finding keys, tokens and passwords in text. History is hard to clean, so they are kept out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lorewell.errors import Refused
from lorewell.notes.vendor_tokens import find_vendor_tokens

_PRIVATE_KEY = "a private key"
_LABEL = r"password|passwd|passphrase|secret|(?:api|access|secret|private)[_ -]?key|token"
# The forms that `vendor_tokens` lacks, or knows only in part. Each has its signs, in lower case:
# looking for those is many times quicker than trying the pattern.
_KNOWN_FORMS = {
    _PRIVATE_KEY: (
        ["-----begin "],
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
        r"(?:(?:\s|\\[nr])*+(?:[\w+/=]{20,}+|[\w-]+: \S+))++"
        r"(?:[\w+/=\s\\]{0,40}-----END [A-Z ]*-----)?",
    ),
    "an AWS key": (["akia", "asia"], r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
    "a GitHub token": (
        ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})",
    ),
    "a GitLab token": (["glpat-"], r"\bglpat-[\w-]{20,}"),
    "an API key": (
        ["sk-", "k_live_", "aiza"],
        r"\b(?:sk-[\w-]{32,}|[sr]k_live_\w{20,}|AIza[\w-]{35})",
    ),
    "a registry token": (["hf_", "npm_"], r"\b(?:hf|npm)_[A-Za-z0-9]{30,}"),
    "a PyPI token": (["pypi-age"], r"\bpypi-AgE[\w-]{50,}"),
    "a Slack token": (
        ["xox", "hooks.slack.com"],
        r"\bxox[abeprs]-[\w-]{20,}|hooks\.slack\.com/(?:workflows|triggers)/[\w/]{40,}",
    ),
    "a JSON web token": (["eyj"], r"\beyJ(?:(?!-eyJ)[\w-]){10,}+\.eyJ[\w-]{10,}+\.[\w-]{16,}"),
    "a password in a URL": (["://"], r"://[^\s:/@]{0,80}:([^\s/@]{6,200})@"),
}
_LABELLED_FORMS = {
    "an authorization header": (["bearer", "basic"], r"\b(?i:bearer|basic) +([\w.~+/=-]{20,})"),
    "a password or key": (
        ["pass", "secret", "key", "token"],
        rf"(?i:--(?:{_LABEL}) +|(?:{_LABEL})(?:_[a-z_]{{1,20}}+)?"
        r"""[\\"'*`]{0,3}+(?:[ \t]{0,20}+[:=]| is ))[* \t]{0,20}+\\?"""
        r"""(?:["'`]([^\s"'`\\]{8,200}+)|([^\s"'`\\]{8,200}+))""",
    ),
}
_PLACEHOLDER = re.compile(
    r"(?i)example|your|xxxx|changeme|redacted|\.\.\.|\*\*\*|^[<{%\[(]|^\$[{(]|^(?-i:\$[A-Z_\d]+)$"
    r"|^(?:password|passwd|secret)$"
)
# base64-encoded, my-tls-cert-2024
_HYPHENATED_WORDS = re.compile(r"(?:(?:[A-Za-z]{1,12}\d{0,4}|\d{1,4})-)+(?:[a-z]{2,14}|\d{1,4})\W?")
# o200k_base, secp256k1, Curve25519: short words with a number or two in them
_NAME = re.compile(r"(?:(?=[^_-]{1,11}(?:[_-]|$))[A-Z]?[a-z]+(?:\d+[a-z]*){0,2}(?:[_-]|$)){1,4}")
# People do choose such passwords, so there the label has to say that it is about something else.
_LABEL_OF_A_NAME = re.compile(
    r"(?i)^(?!.*(?:secret|pass)).*(?:token|key)"
    r"|_(?:type|kind|format|alg\w*|hash\w*|scheme|method|name|encoding|version|kdf)\b"
)


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> Iterator[Secret]:
    """Yield the kind and place of each secret. Placeholders don't count."""
    starts = set()
    for secret in _find_by_own_forms(text):
        starts.add(secret.start)
        yield secret
    for kind, start, end in find_vendor_tokens(text):
        if start not in starts and not _is_placeholder(text[start:end]):
            yield Secret(kind, start, end)


def _find_by_own_forms(text: str) -> Iterator[Secret]:
    lowered = text.casefold()
    for kind, (signs, pattern) in (_KNOWN_FORMS | _LABELLED_FORMS).items():
        if not any(sign in lowered for sign in signs):
            continue
        for match in re.finditer(pattern, text):
            value = match[match.lastindex or 0]
            label = match[0].removesuffix(value)
            if kind in _LABELLED_FORMS and _is_a_name(label, value):
                continue
            if kind == _PRIVATE_KEY or _is_credential(kind, value):
                yield Secret(kind, *match.span(match.lastindex or 0))


def redact(text: str) -> str:
    """The text with `[REDACTED]` in place of each secret."""
    pieces, position = [], 0
    for secret in sorted(find_secrets(text), key=lambda secret: secret.start):
        if secret.start >= position:
            pieces += [text[position : secret.start], "[REDACTED]"]
        position = max(position, secret.end)
    return "".join([*pieces, text[position:]])


def refuse_secrets(text: str, what: str = "The text", known: str = "") -> None:
    """Raise `Refused` for a secret that `known`, the stored text, lacks. It is never repeated."""
    for secret in find_secrets(text):
        if text[secret.start : secret.end] not in known:
            line = text.count("\n", 0, secret.start) + 1
            raise Refused(
                f"{what} seems to hold {secret.kind}, on line {line}. Nothing was stored.",
                "Take it out, since history keeps everything; or override with `allow_secrets` "
                "(--allow-secrets).",
                code="secret",
            )


def _is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value) or _HYPHENATED_WORDS.fullmatch(value))


def _is_a_name(label: str, value: str) -> bool:
    """Whether a value names something, as in `token: o200k_base`. Not so `Summer2024`."""
    value = value.rstrip(".,;)")
    numbers = re.findall(r"\d+", value)
    is_plain = len(numbers) <= 2 and not re.search(r"(?<!\d)(?:19|20)\d\d$", value)
    return bool(is_plain and _LABEL_OF_A_NAME.search(label) and _NAME.fullmatch(value))


def _is_credential(kind: str, value: str) -> bool:
    """Whether a value looks real. Prose and code follow a label more often than a key does."""
    if _is_placeholder(value):
        return False
    if kind in _KNOWN_FORMS:
        return True
    value = value.rstrip(".,;)")
    is_code = re.fullmatch(
        r"[A-Za-z_]\w*(\.\w+)+|[\w.]+[(\[][^)\]]*\]?|[A-Z0-9]+(_[A-Z0-9]+)+|\w+://.*"
        r"|[~.]*(/[a-z\d_.-]+)+|[\d,.]+-?[a-z]+|\d{4}-\d\d-\d\d.*",
        value,
    )
    has_both = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(has_both and not is_code and value.isascii())
