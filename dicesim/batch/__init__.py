"""The one runner of batches: chunks, checkpoints, resuming, and comparing results."""
