"""Faults that stop a run. A fault in one record is a value instead: see `records.Problem`."""


class MhscoreError(Exception):
    """The job cannot be done. The message is one sentence and holds no patient text."""

    exit_status = 1


class UsageError(MhscoreError):
    """The request contradicts itself, so no work was started."""

    exit_status = 2
