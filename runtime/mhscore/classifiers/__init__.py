"""Models that judge whole chunks of text, and decide some labels in place of the encoder."""
