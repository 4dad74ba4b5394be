"""Running a user study."""
