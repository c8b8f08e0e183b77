"""The `mhscore` command. Each subcommand imports its stage only when it is called."""
