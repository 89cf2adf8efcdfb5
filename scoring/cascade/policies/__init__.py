"""The policies, which decide from training examples when each component may code."""
