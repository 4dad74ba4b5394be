"""Tables, statistics and a page from the results of a study."""
