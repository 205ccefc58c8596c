"""Tools written in Python with FastMCP. tools.yaml puts them behind the executor."""

import json
from pathlib import Path

from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations
from pydantic import BaseModel

mcp = FastMCP("notes", log_level="WARNING")

NOTES = Path("notes.json")  # mcp-tools runs this file in the manifest's folder.
READ_ONLY = ToolAnnotations(readOnlyHint=True)


class Note(BaseModel):
    text: str
    tags: list[str]


def load() -> dict[str, object]:
    return dict(json.loads(NOTES.read_text())) if NOTES.exists() else {}


@mcp.tool(annotations=READ_ONLY)
def list_notes() -> list[str]:
    """List the titles of all notes."""
    return sorted(load())


@mcp.tool(annotations=READ_ONLY)
def read_note(title: str) -> Note:
    """Read the note with this title."""
    notes = load()
    if title not in notes:
        raise ValueError("There is no such note. Call list_notes for the titles.")
    return Note.model_validate(notes[title])


@mcp.tool()
def add_note(title: str, text: str, tags: list[str] | None = None) -> str:
    """Save a note, replacing any with the same title."""
    note = Note(text=text, tags=tags or [])
    NOTES.write_text(json.dumps({**load(), title: note.model_dump()}))
    return "Saved."


if __name__ == "__main__":
    mcp.run()
