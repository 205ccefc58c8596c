"""The ports that live in this process: a function, or a person at its terminal."""

import os
import select
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from ._channel import Job
from ._errors import IntegrationError
from ._rpc import JSONObject

Decision = bool | dict[str, Any]
Approval = Literal["inbox", "terminal"] | Callable[[dict[str, Any]], Decision | Awaitable[Decision]]
Port = Callable[[Job], Any]

# One question at a time, whichever server asks.
_asking = threading.Lock()

_SECONDS_BETWEEN_LOOKS = 0.1


def choose_port(approval: Approval | None) -> tuple[JSONObject, Port | None]:
    """Return what to tell the server, and the port if it is in this process."""
    if approval is None:
        return {}, None
    if callable(approval):
        return {"decides": True}, lambda job: approval(job.message["request"])
    if approval == "inbox":
        return {"inbox": True}, None
    if approval != "terminal":
        raise IntegrationError(f'approval is "terminal", "inbox" or a function, not {approval!r}')
    os.close(_open_terminal())
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") == "dumb"
    return {"decides": True, "terminal": True, "colour": not is_plain}, _ask_in_terminal


def _open_terminal() -> int:
    """Never return a pipe or a file, whose text might be anybody's."""
    try:
        return os.dup(0) if os.isatty(0) else os.open("/dev/tty", os.O_RDWR)
    except OSError:
        raise IntegrationError(
            'approval="terminal" needs a terminal, and this process has none. '
            'Use approval="inbox", or a function: in a notebook, one that calls input()'
        ) from None


def _ask_in_terminal(job: Job) -> Decision:
    tool = job.message["request"]["tool"]
    question = f"\n{job.message['question']}Run {tool}? [y/N, or a reason to refuse] "
    with _asking:
        answer = "" if job.cancelled.is_set() else _read_answer(question, job.cancelled).strip()
    if answer.lower() in ("y", "yes", "n", "no", ""):
        return answer.lower().startswith("y")
    return {"approved": False, "reason": answer}


def _read_answer(question: str, withdrawn: threading.Event) -> str:
    if sys.platform == "win32":
        return input(question)
    import termios

    terminal = _open_terminal()
    with open(terminal, "w", encoding="utf-8") as screen:
        # What was typed before the question does not answer it.
        termios.tcflush(terminal, termios.TCIFLUSH)
        print(question, end="", file=screen, flush=True)
        typed = b""
        while not typed.endswith((b"\n", b"\r")):
            if withdrawn.is_set():
                print("\nThe question is withdrawn.", file=screen)
                return ""
            if select.select([terminal], [], [], _SECONDS_BETWEEN_LOOKS)[0]:
                more = os.read(terminal, 4096)
                if not more:
                    print(file=screen)
                    return ""
                typed += more
        return typed.decode(errors="replace")
