"""From sentence probabilities to evidence, labels and a review level."""
