"""The database connection, its column types, blobs, backups and its faults."""
