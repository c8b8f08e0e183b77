"""The scheduled job: score what has arrived in an inbox, once, into an outbox."""
