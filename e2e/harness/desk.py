"""A help desk as people write one with FastAPI, served on loopback."""

import base64
import contextlib
import socket
import threading
from collections.abc import Iterator
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, Form, HTTPException, Query, Request, Response, UploadFile
from pydantic import BaseModel

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


class Ticket(BaseModel):
    title: str
    urgent: bool = False


def desk(writes: list[Any]) -> FastAPI:
    """Return an application that notes each of its effects in writes."""
    app = FastAPI(title="Desk", generate_unique_id_function=lambda route: route.name)
    reports_asked = []

    @app.get("/tickets")
    def list_tickets(
        request: Request, response: Response, page: Annotated[int, Query(ge=1)] = 1
    ) -> list[int]:
        if page == 1:
            following = request.url.include_query_params(page=2)
            response.headers["Link"] = f'<{following}>; rel="next"'
        return [2 * page - 1, 2 * page]

    @app.post("/tickets", status_code=201)
    def create_ticket(ticket: Ticket, response: Response) -> Ticket:
        writes.append(ticket.model_dump())
        response.headers["Location"] = "/tickets/5"
        return ticket

    @app.post("/tickets/{number}/comments")
    def comment(
        number: int, text: Annotated[str, Form()], tags: Annotated[list[str], Form()]
    ) -> str:
        writes.append((number, text, tags))
        return "noted"

    @app.post("/tickets/{number}/files")
    async def attach(number: int, file: UploadFile) -> str:
        writes.append((number, file.filename, file.content_type, await file.read()))
        return "attached"

    @app.get("/logo")
    def logo() -> Response:
        return Response(PIXEL, media_type="image/png")

    @app.get("/report")
    def report() -> dict[str, int]:
        reports_asked.append(True)
        if len(reports_asked) == 1:
            raise HTTPException(429, "Slow down.", headers={"Retry-After": "1"})
        return {"asked": len(reports_asked)}

    return app


@contextlib.contextmanager
def serve(app: FastAPI) -> Iterator[str]:
    """Yield the application's URL."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
