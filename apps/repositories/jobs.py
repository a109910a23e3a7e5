from apps.jobs.job import job


@job("Linking commits to sessions")
def link_commits() -> None:
    pass
