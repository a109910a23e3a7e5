from ninja import Field, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.samples.loading import load_samples, remove_samples

router = Router(tags=["Sources"])


class SamplesOut(Schema):
    loaded: bool
    changed: bool = Field(description="False if it was so already.")


class RemovedOut(SamplesOut):
    kept_source_ids: list[int] = Field(
        description="Sample stores that held people's work, and are now ordinary sources."
    )


@router.post("/samples", response=SamplesOut)
def load_sample_data(request: SignedInRequest) -> SamplesOut:
    """Add made-up sources, reviewers, comments and queues. Admins only."""
    return SamplesOut(loaded=True, changed=load_samples(by=request.user))


@router.delete("/samples", response=RemovedOut)
def remove_sample_data(request: SignedInRequest, keep_own: bool = True) -> RemovedOut:
    """Remove them, with every comment and score on their sessions. Admins only.

    Sessions that people added or wrote to, and configs that they created, stay unless `keep_own` is false.
    """
    removed = remove_samples(by=request.user, keep_own=keep_own)
    kept = removed.kept if removed else []
    return RemovedOut(loaded=False, changed=bool(removed), kept_source_ids=[source.pk for source in kept])
