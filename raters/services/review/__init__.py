"""What waits for a lead, and what a lead does about it."""
