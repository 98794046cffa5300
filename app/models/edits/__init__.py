"""What people's edits leave in a model. `app.training.edits` makes them."""
