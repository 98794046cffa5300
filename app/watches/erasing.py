"""Takes erased rows out of alerts."""

import numpy as np
from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.watches.tables import Alert, alerts_with_rows


def erase_from_alerts(session: Session, corpus_id: str, serials: list[int]) -> None:
    """Those that counted one lose their text, until the next check reads it from the other rows."""
    for alert in session.scalars(alerts_with_rows().filter_by(corpus_id=corpus_id)).all():
        if np.isin(alert.serials, serials).any():
            alert.quotes = alert.subject_name = None
            for period in alert.periods:
                period.serials = period.serials[~np.isin(period.serials, serials)]
            alert.periods = [period for period in alert.periods if period.n_documents]
            if not alert.periods:
                session.delete(alert)


def delete_alerts(session: Session, corpus_id: str) -> None:
    """As soon as the corpus is hidden, since its rows may take a while to go."""
    session.execute(delete(Alert).filter_by(corpus_id=corpus_id))
