"""Photos from the robots' cameras, and the pictures that they make on walls and floor."""
