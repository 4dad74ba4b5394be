"""Making a map while robots move through it: 2D graph SLAM."""
