"""A rater's work: the next response, and the code given to it."""
