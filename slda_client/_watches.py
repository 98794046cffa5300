"""Watches and their alerts."""

import time
from collections.abc import Iterator

from slda_client import replies
from slda_client._errors import SldaError, WaitTimeout
from slda_client._transport import Resource, given

_POLL_SECONDS = 0.5


class Watches(Resource):
    def create(
        self,
        model: str,
        *,
        period: str | None = None,
        column: str | None = None,
        time_zone: str | None = None,
        webhook_url: str | None = None,
    ) -> replies.Watch:
        """Only this reply has the `webhook_secret`."""
        options = given(period=period, column=column, time_zone=time_zone, webhook_url=webhook_url)
        return self._api.create(replies.Watch, json={"model_id": model, **options})

    def get(self, watch_id: str) -> replies.Watch:
        return self._api.get(replies.Watch, watch_id)

    def list(self, model: str | None = None) -> Iterator[replies.Watch]:
        return self._api.pages(replies.Watch, model_id=model)

    def delete(self, watch_id: str) -> None:
        self._api.delete(watch_id)

    def wait(self, watch_id: str, *, timeout: float | None = None) -> replies.Watch:
        """Returns once every appended row has been checked, or raises if a check has failed."""
        started = time.monotonic()
        while not (watch := self.get(watch_id)).up_to_date:
            for warning in watch.warning_details:
                if warning.code == "check_failed":
                    raise SldaError(warning.message)
            if timeout is not None and time.monotonic() - started >= timeout:
                raise WaitTimeout(f"Watch {watch_id} has rows to check after {timeout:g} s.")
            time.sleep(_POLL_SECONDS)
        return watch


class Alerts(Resource):
    def get(self, alert_id: str) -> replies.Alert:
        return self._api.get(replies.Alert, alert_id)

    def list(
        self,
        watch_id: str | None = None,
        *,
        model: str | None = None,
        kind: str | None = None,
        ongoing: bool | None = None,
    ) -> Iterator[replies.Alert]:
        query = {"watch_id": watch_id, "model_id": model, "kind": kind, "ongoing": ongoing}
        return self._api.pages(replies.Alert, **query)

    def documents(
        self, alert_id: str, *, period: str | None = None
    ) -> Iterator[replies.StoredDocument]:
        return self._api.pages(replies.StoredDocument, alert_id, "documents", period=period)

    def resend(self, alert_id: str) -> replies.Alert:
        return self._api.change(replies.Alert, "POST", alert_id, "resend")
