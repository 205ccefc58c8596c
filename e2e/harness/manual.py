"""The code blocks of the manual's pages."""

import re
from pathlib import Path


def blocks(page: Path, language: str) -> list[str]:
    """Return the text of each block whose language matches the regular expression."""
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def files(page: Path) -> dict[str, str]:
    """Return, by name, the files that the page tells its reader to save."""
    pattern = r"[Ss]ave this as `([^`]+)`:\n\n```\w+\n(.*?)^```"
    return dict(re.findall(pattern, page.read_text(), re.DOTALL | re.MULTILINE))
