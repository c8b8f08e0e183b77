"""Ranked explanations and depression in conversations (ExDoRA; Priyadarshana et al., 2025)."""
