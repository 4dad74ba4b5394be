"""Motion capture: its protocols, calibration, and what tracked bodies do in a lab."""
