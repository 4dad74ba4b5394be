"""What `veto bench` runs. Each benchmark is a module with `run(options) -> list[Figure]`."""
