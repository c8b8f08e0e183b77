"""Suicide risk, highlights and a summary for each person, over everything that they wrote."""
