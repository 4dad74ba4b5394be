"""The relay (roster, subscription levels, leases) and the proximity filter."""
