"""The files that users take away: tagged rows, the report and the bundle."""
