"""From verdicts to a patch that was measured. Read `api`, then `choice`, `edits` and `tuning`."""
