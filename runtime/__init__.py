"""What `./veto` does before VETO itself can be imported. Standard library only."""
