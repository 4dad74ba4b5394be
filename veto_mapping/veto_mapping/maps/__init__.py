"""Map files, and the building that they describe."""
