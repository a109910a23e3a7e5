from apps.jobs.job import job


@job("Working out outcomes")
def refresh_outcomes() -> None:
    pass
