"""RoomsWorld in a running lab."""
