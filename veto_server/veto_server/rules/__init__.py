"""CLIPS rules over the scene, the robots and the people."""
