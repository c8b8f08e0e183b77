"""A demonstration retriever in the manner of UDR (Li et al., 2023)."""
