"""The loop that takes jobs, and the child process that runs each."""
