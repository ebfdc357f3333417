"""What the codes of the Symbol and Wingdings fonts look like. An `m` in Symbol is a μ."""

_PRIVATE_USE = 0xF000  # Office stores a symbol either at its code, or this far above
_SYMBOL = {
    0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    0x60: "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
    0xF1: "⟩∫",
}
_WINGDINGS = {
    0x20: " ", 0x28: "☎", 0x2A: "✉", 0x4A: "☺😐☹", 0x6C: "●❍■□□❑❒", 0x9F: "•", 0xA1: "○",
    0xA7: "▪☐", 0xAB: "★", 0xD8: "➢", 0xDF: "←→↑↓", 0xE7: "←→↑↓", 0xEF: "⇦⇨⇧⇩⬄", 0xFB: "✗✓☒☑",
}  # fmt: skip
_WINGDINGS_2 = {0x4F: "✗✓☒☑☒☒", 0xA3: "☐"}
_FONTS = {
    font: {
        base + first + at: sign
        for base in (0, _PRIVATE_USE)
        for first, signs in rows.items()
        for at, sign in enumerate(signs)
    }
    for font, rows in (
        ("symbol", _SYMBOL),
        ("wingdings", _WINGDINGS),
        ("wingdings 2", _WINGDINGS_2),
    )
}


def in_font(text: str, font: str) -> str:
    """The text as it looks in a font."""
    signs = _FONTS.get(font[:20].lower())
    return text.translate(signs) if signs else text
