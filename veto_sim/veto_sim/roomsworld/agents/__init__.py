"""Agents in Python and in Soar, and the two that come with VETO."""
