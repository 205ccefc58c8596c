"""A stand-in for a team's payments API, for docs/guide-team.md. It forgets all when it stops."""

from fastapi import FastAPI
from pydantic import BaseModel, Field

app = FastAPI(title="Payments")


class Refund(BaseModel):
    order: int
    amount: float = Field(gt=0)


refunds: list[Refund] = []


@app.get("/refunds", operation_id="list_refunds")
def list_refunds() -> list[Refund]:
    """List the refunds that have been paid."""
    return refunds


@app.post("/refunds", operation_id="create_refund")
def create_refund(refund: Refund) -> Refund:
    """Pay a refund for an order."""
    refunds.append(refund)
    return refund
