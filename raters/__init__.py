"""The human component: the queue, coding, review and rater quality."""
