"""`evaluate`: training on one part of a coded table, and testing on the rest."""
