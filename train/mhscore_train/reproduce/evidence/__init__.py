"""Suicide-risk evidence (Tran and Matsui, CLPsych 2024)."""
