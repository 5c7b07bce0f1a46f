"""The requests that only the lead's link may make. The application puts its check of that link before all of them."""

from typing import Annotated

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response
from pydantic import BaseModel, Field

from rayal.annotate import downloads
from rayal.annotate.desk import Desk

_LONGEST_SENTENCE = 2000


class _Person(BaseModel):
    name: str
    dry_run: bool


class _Sentence(BaseModel):
    text: Annotated[str, Field(min_length=1, max_length=_LONGEST_SENTENCE)]


class _Label(_Sentence):
    gaps: Annotated[str, Field(pattern="^[01]*$")]


class _Budget(BaseModel):
    budget: Annotated[float, Field(gt=0, lt=1e15)]


def lead_routes(url: str) -> APIRouter:
    """Return the routes for the campaign at this location."""
    router = APIRouter(prefix="/api/lead")
    desk = Desk(url)

    @router.post("/retract")
    def retract(person: _Person) -> object:
        return desk.retract(person.name, person.dry_run)

    @router.post("/reinstate")
    def reinstate(person: _Person) -> object:
        return desk.reinstate(person.name, person.dry_run)

    @router.post("/cut")
    def cut(sentence: _Sentence) -> object:
        return desk.cut(sentence.text)

    @router.post("/label")
    def add_label(label: _Label) -> object:
        return {"is_new": desk.add_label(label.text, label.gaps)}

    @router.post("/budget")
    def set_budget(body: _Budget) -> None:
        desk.set_budget(body.budget)

    @router.get("/download/{kind}")
    def download(kind: str) -> Response:
        if kind not in downloads.KINDS:
            raise HTTPException(404)
        name, content = downloads.download(url, kind)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, headers=headers, media_type="application/octet-stream")

    return router
