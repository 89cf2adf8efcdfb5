"""The policies, which decide from training examples when each component may code."""

from scoring.cascade.policies import assured, paper
from scoring.cascade.policies.training import Plan, Training
from scoring.errors import OmethiError

__all__ = ["POLICIES", "Plan", "Training", "plan_for"]

POLICIES = {"assured": assured.plan, "paper": paper.plan}


def plan_for(training: Training) -> Plan:
    name = training.policy.name
    if name not in POLICIES:
        raise OmethiError(f"There is no policy '{name}'. Choose {' or '.join(POLICIES)}.")
    return POLICIES[name](training)
