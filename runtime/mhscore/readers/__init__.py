"""Files to records. Each format yields rows; `convert` turns rows into records."""
