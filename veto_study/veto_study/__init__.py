"""Recording, replay, trials and reports."""
