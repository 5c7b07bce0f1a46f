"""The HTTP side: the page, a person's rows, a place to send answers, and the lead's own requests."""

import logging
import socket
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from starlette.requests import ClientDisconnect

from rayal.annotate.address import Address
from rayal.annotate.assignments import Assignment
from rayal.annotate.lead_routes import lead_routes
from rayal.annotate.server import Server
from rayal.annotate.validation import RefusedError, answers_in
from rayal.campaign.labels.answer import LEAD
from rayal.errors import RayalError
from rayal.formats.tools.page import markup

log = logging.getLogger(__name__)

LARGEST_BODY = 2 << 20
_WRONG_ADDRESS = (
    "This is not the server's address. Behind a proxy, give `rayal serve` the public address as --url, and have the "
    "proxy pass the Host header on. In nginx, that is: proxy_set_header Host $host;"
)
_HEADERS = [
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),  # the page carries the rest of its policy itself
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
]


def run(server: Server, address: Address, listener: socket.socket) -> None:
    """Answer requests until a signal comes. No request is logged."""
    config = uvicorn.Config(
        _application(server, address),
        access_log=False,
        log_config=None,
        log_level="error",
        server_header=False,
        headers=_HEADERS,
        proxy_headers=False,
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])


def _application(server: Server, address: Address) -> FastAPI:
    async def check_sender(request: Request) -> None:
        if not address.admits(request.headers.get("host", ""), request.headers.get("origin")):
            raise HTTPException(403, _WRONG_ADDRESS)

    async def admitted(request: Request) -> tuple[str, Assignment]:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or (sender := server.admit(secret)) is None:
            raise _denied()
        return sender

    async def check_lead(sender: Annotated[tuple[str, Assignment], Depends(admitted)]) -> None:
        voter, _ = sender
        if voter != LEAD:
            raise HTTPException(403, "Only the lead's link can do this.")

    shell = markup.render(None)
    app = FastAPI(
        openapi_url=None,
        dependencies=[Depends(check_sender)],
        max_body_size=LARGEST_BODY,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    app.include_router(lead_routes(server.url), dependencies=[Depends(check_lead)])

    @app.exception_handler(RayalError)
    async def explain(_: Request, error: RayalError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def name_bad_field(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return JSONResponse({"detail": f"Check `{first['loc'][-1]}`. {first['msg']}."}, 422)

    @app.get("/")
    async def show_page() -> Response:
        return HTMLResponse(shell)

    @app.get("/api/items")
    def list_items(sender: Annotated[tuple[str, Assignment], Depends(admitted)]) -> Response:
        voter, _ = sender
        if (data := server.page(voter)) is None:
            raise _denied()
        return JSONResponse(data)

    @app.post("/api/answers")
    async def save_answers(request: Request, sender: Annotated[tuple[str, Assignment], Depends(admitted)]) -> Response:
        try:
            body = await request.body()
        except ClientDisconnect:
            raise HTTPException(400, "The request was cut short.") from None
        return await run_in_threadpool(_save, server, *sender, body)

    return app


def _denied() -> HTTPException:
    return HTTPException(401, "This link does not work. Ask for a new one.", {"WWW-Authenticate": "Bearer"})


def _save(server: Server, voter: str, assignment: Assignment, body: bytes) -> Response:
    try:
        contested = server.save(voter, assignment, answers_in(body, assignment))
    except RefusedError as refusal:
        raise HTTPException(422, str(refusal)) from None
    except RayalError as error:
        log.warning("%s The page keeps its answers, and will send them again.", error)
        raise HTTPException(503, "The answers could not be stored. Send them again later.") from None
    return JSONResponse({"contested": contested, "totals": server.totals(voter)}, 409 if contested else 200)
