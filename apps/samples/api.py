from ninja import Field, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.samples.loading import load_samples, remove_samples

router = Router(tags=["Sources"])


class SamplesOut(Schema):
    loaded: bool
    changed: bool = Field(description="False if it was so already.")


@router.post("/samples", response=SamplesOut)
def load_sample_data(request: SignedInRequest) -> SamplesOut:
    """Add made-up sources, reviewers, comments and queues. Admins only."""
    return SamplesOut(loaded=True, changed=load_samples(by=request.user))


@router.delete("/samples", response=SamplesOut)
def remove_sample_data(request: SignedInRequest) -> SamplesOut:
    """Remove them, with every comment and score on their sessions. Admins only."""
    return SamplesOut(loaded=False, changed=remove_samples(by=request.user))
