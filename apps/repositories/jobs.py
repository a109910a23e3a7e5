from apps.jobs.job import job
from apps.repositories.transcripts import read_transcripts


@job("Linking commits to sessions")
def link_commits() -> None:
    read_transcripts()
