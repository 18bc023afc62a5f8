"""Values as CSV cells that a spreadsheet shows and never runs."""

import re

import orjson

MAX_CELL = 32_000  # Excel holds 32,767 characters, and spills the rest into cells of their own
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f]*+[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


class Cells:
    def __init__(self) -> None:
        self.cut = 0

    def of(self, value: object) -> str:
        if value is None:
            return ""
        text = value if isinstance(value, str) else orjson.dumps(value).decode()
        # Excel counts UTF-16 units.
        if 2 * len(text) > MAX_CELL and len(units := text.encode("utf-16-le")) > 2 * MAX_CELL:
            kept = units[: 2 * MAX_CELL].decode("utf-16-le", errors="ignore")
            text = f"{kept} [cut: {len(text) - len(kept):,} more characters]"
            self.cut += 1
        return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
