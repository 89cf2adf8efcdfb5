"""Techniques that grade an answer against a reference answer, with one model over many items.

Importing this package loads no torch or scikit-learn.
"""

from scoring.cascade.reference.graders.grader import Grader
from scoring.cascade.reference.graders.pairs import Pair, Task
from scoring.cascade.reference.graders.techniques import LOCAL_TECHNIQUES, TECHNIQUES

__all__ = ["LOCAL_TECHNIQUES", "TECHNIQUES", "Grader", "Pair", "Task"]
