"""The ARCOS protocol and the driver for ARIA robots."""
