"""What every layer needs: errors, limits, settings, the document type, the cache and storage."""
