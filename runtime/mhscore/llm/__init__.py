"""Local language models, through llama.cpp. Importing this needs the `llm` extra."""
