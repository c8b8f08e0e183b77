"""The training stage: corpus to checkpoint."""
