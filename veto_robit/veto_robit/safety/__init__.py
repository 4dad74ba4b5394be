"""The safety gate: all that stands between a command and the motors."""
