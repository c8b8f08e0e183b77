"""Measure and tune a bundle on a site's own labelled sample."""
