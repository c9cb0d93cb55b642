"""What the texts of a file may stand for. None is converted here: that is the reader's work."""

from collections.abc import Collection
from typing import Any

# Words for a missing value or label, in small letters.
MISSING_WORDS = frozenset(
    {"na", "n/a", "nan", "nat", "none", "null", "nil", "missing", "unknown", "unk", "tbd"}
    | {"unlabeled", "unlabelled", "unassigned", "not available", "<na>", "n.a.", "n/d"}
)
# With more distinct numbers than this, a column that also has a few words is no rating.
FEW_NUMBERS = 10
# Whole numbers that all have the same count of digits, and this many or more, are codes.
CODE_DIGITS = 5


def marks_missing(text: str) -> bool:
    """Such a word, a spreadsheet's error such as #DIV/0!, or nothing but signs such as ?."""
    text = text.strip().lower()
    is_error = text.startswith("#") and text.endswith(("!", "?", "n/a"))
    return text in MISSING_WORDS or is_error or not any(map(str.isalnum, text))


def is_number(text: Any) -> bool:
    try:
        float(text)
    except (TypeError, ValueError):
        return False
    return not (isinstance(text, str) and ("_" in text or not any(map(str.isdigit, text))))


def _bare(text: str) -> str:
    """Without the separators and signs that a spreadsheet adds to a number."""
    return "".join(text.replace("−", "-").split()).translate(dict.fromkeys(map(ord, ",'%$€£")))


def misread_number(texts: Collection[str]) -> str | None:
    """The cell that made a reader take a column of numbers for text, if it seems to be one."""
    numbers = [text.strip() for text in texts if is_number(_bare(text))]
    others = sorted(text for text in texts if not is_number(_bare(text)))
    words = [text for text in others if not marks_missing(text)]
    widths = set(map(len, numbers))
    are_codes = (
        any(text[0] == "0" and text[1:2].isdigit() for text in numbers)
        or (len(widths) == 1 and min(widths) >= CODE_DIGITS and all(map(str.isdigit, numbers)))
        or any(any(map(str.isdigit, text)) and any(map(str.isalpha, text)) for text in words)
    )
    if are_codes or len(numbers) <= (max(FEW_NUMBERS, 2 * len(words)) if words else 2):
        return None
    return next(iter(sorted(text for text in numbers if not is_number(text)) or others), None)
