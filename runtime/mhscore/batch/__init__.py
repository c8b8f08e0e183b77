"""A batch run: plan it, keep it resumable, and publish it whole."""
