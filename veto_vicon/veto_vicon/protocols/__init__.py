"""Motion capture protocols: bytes in and frames out, and the same the other way for a server."""
