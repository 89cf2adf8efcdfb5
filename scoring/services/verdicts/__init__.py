"""Each batch's verdict on its machine codes: reading it, drawing audits for it, and acting on a refutation."""
