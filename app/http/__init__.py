"""What all routes share: access, problem replies, pagination, idempotency and request parsing."""
