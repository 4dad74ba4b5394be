"""The `veto` command: one module a subcommand."""
