"""How much a piece of JSON holds, found without parsing it."""


class ValueCount:
    """Counts JSON's values as its bytes arrive. Parsed, three bytes of `[],` would take ninety."""

    def __init__(self) -> None:
        self._count = 0
        self._is_in_string = False
        self._escape = b""
        self._is_wide = False

    def add(self, part: bytes) -> int:
        """Take the next bytes, and return the count so far."""
        # In UTF-16 and UTF-32 any letter may hold a quotation mark's byte, so all text counts.
        self._is_wide |= b"\0" in part
        structure = part if self._is_wide else self._outside_strings(part)
        self._count += sum(map(structure.count, (b",", b"[", b"{")))
        return self._count

    def _outside_strings(self, part: bytes) -> bytes:
        part = (self._escape + part).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if part.endswith(b"\\") else b""
        pieces = part.split(b'"')
        outside = b"".join(pieces[1::2] if self._is_in_string else pieces[::2])
        self._is_in_string ^= len(pieces) % 2 == 0
        return outside
