"""What people's edits leave in a model. `app.editing` makes them."""
