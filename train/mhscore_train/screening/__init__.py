"""The screening paper's models (Arcan and Niland, 2025): encoders, trees, prompts and LoRA adapters."""
