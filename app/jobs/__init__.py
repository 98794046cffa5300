"""The queue of background jobs, an attempt at one, and the routes that show and cancel them."""
