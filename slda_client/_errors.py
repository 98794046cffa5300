from slda_client.replies import Job, Problem


class SldaError(Exception):
    """The base of this package's errors."""


class ApiError(SldaError):
    """The service refused a request. Match on `code`; `problem` has the rest."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem, self.status, self.code = problem, problem.status, problem.code

    def __str__(self) -> str:
        return self.problem.detail


class ConnectionFailed(SldaError):
    """No usable answer came, even after the retries that were safe."""

    is_untrusted = False  # True if a service answered, but its certificate is not trusted


class JobFailed(SldaError):
    """A job that was waited on failed or was canceled."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return self.job.error.detail if self.job.error else f"Job {self.job.id} was canceled."


class WaitTimeout(SldaError, TimeoutError):
    """A job did not end in time. It goes on."""
