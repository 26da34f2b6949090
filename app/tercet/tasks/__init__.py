"""Input to tensors, and scores to an answer. Nothing here knows HTTP."""
