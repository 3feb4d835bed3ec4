"""The methods for jobs that outlive their connection, as a page's must outlive a reload."""

from __future__ import annotations

import json
from typing import Any

from pydantic import Field, field_validator

from lanesmith_protocol.daemon import JobState, Notification
from lanesmith_protocol.values import Empty, Request, Result

MAX_ABOUT_BYTES = 2**15


class WatchedJob(JobState):
    about: dict[str, Any] | None = Field(description="As given to `start_job`; null for others")
    done: bool = Field(default=False, description="Whether `job_result` has its answer")


class Started(Result):
    job: int


class StartJob(Request[Started]):
    """Queues a job that goes on when this connection closes. Its answer is kept."""

    method = "start_job"

    request: str = Field(max_length=200, description="The job's method, such as `generate`")
    params: dict[str, Any]
    label: str = Field(min_length=1, max_length=1000)
    about: dict[str, Any] = Field(default={}, description="Anything that helps to pick it up again")

    @field_validator("about")
    @classmethod
    def _check_size(cls, about: dict[str, Any]) -> dict[str, Any]:
        if len(json.dumps(about, allow_nan=False)) > MAX_ABOUT_BYTES:
            raise ValueError(f"is larger than the limit of {MAX_ABOUT_BYTES} bytes")
        return about


class JobList(Result):
    jobs: list[WatchedJob]


class WatchJobs(Request[JobList]):
    """Every waiting, running and kept job. From now on this connection gets `jobs_changed`."""

    method = "watch_jobs"


class JobsChanged(Notification):
    """A job has begun, come further, ended or been forgotten."""

    method = "jobs_changed"

    jobs: list[WatchedJob]


class JobAnswer(Result):
    result: dict[str, Any]


class JobResult(Request[JobAnswer]):
    """The result of a started job that is done, or else its error."""

    method = "job_result"

    job: int


class ForgetJob(Request[Empty]):
    """Drops a started job's answer, and cancels it if it has none yet."""

    method = "forget_job"

    job: int
