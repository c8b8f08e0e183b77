"""Anxiety, depression and stress from text (Arcan and Niland, 2025)."""
