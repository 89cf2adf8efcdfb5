"""The parts of a kernel machine on short texts: n-grams, similarity, the solver and its probabilities."""
