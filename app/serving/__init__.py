"""Only the health check, which deployments run by this released module path."""
