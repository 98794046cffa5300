"""From a request's files to stored rows."""
