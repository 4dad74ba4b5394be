"""The mesh and the pictures that the robots' cameras make."""
