"""The robot models that ship with VETO."""
