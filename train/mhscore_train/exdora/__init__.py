"""The speaker-aware, prompt-tuned depression classifier of ExDoRA (Priyadarshana et al., 2025)."""
