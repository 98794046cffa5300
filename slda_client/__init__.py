"""A typed client for the slda service. `slda_client.replies` has the types that it returns."""

from slda_client._client import Client
from slda_client._errors import ApiError, ConnectionFailed, JobFailed, SldaError, WaitTimeout
from slda_client._options import Document

__all__ = [
    "ApiError",
    "Client",
    "ConnectionFailed",
    "Document",
    "JobFailed",
    "SldaError",
    "WaitTimeout",
]
