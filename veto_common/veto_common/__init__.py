"""Geometry, tf, QoS, node start-up and configuration errors that all of VETO shares."""
