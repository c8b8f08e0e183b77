"""Results to a worklist page."""
