"""A program in a terminal, at which a test reads and types."""

import os
import pty
import subprocess
from typing import Any


class Terminal:
    """Runs argv on a new pseudo-terminal until its `with` block ends."""

    def __init__(self, argv: list[Any], **options: Any) -> None:
        self._ours, theirs = pty.openpty()
        self._unread = b""
        self.process = subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs, **options)
        os.close(theirs)

    def read_until(self, text: str) -> str:
        """Return what the program has shown since the last call, up to the end of text."""
        while text.encode() not in self._unread:
            try:
                self._unread += os.read(self._ours, 4096)
            except OSError:
                raise AssertionError(f"it ended without {text!r}: {self._unread!r}") from None
        before, found, self._unread = self._unread.partition(text.encode())
        return (before + found).decode()

    def type(self, text: str) -> None:
        os.write(self._ours, text.encode())

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
