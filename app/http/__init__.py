"""What all routes share: problem replies, pagination, idempotency and request parsing."""
