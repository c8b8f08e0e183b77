"""Explanations built from findings, and their ranking."""
