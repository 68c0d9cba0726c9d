"""Training RSLN: a warm start, then REINFORCE."""
