"""Results to tables. A run always grows as JSON Lines, and is converted when it is complete."""
