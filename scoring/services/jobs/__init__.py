"""Background work: the queue, and the runner that claims a job."""
