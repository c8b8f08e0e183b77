"""Compare two sets of treatment plans: pairs -> terms and words -> topics -> statistics -> conclusion -> page."""
