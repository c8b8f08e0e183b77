"""The export stage: checkpoint to bundle."""
