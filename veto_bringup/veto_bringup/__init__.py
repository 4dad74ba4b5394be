"""The lab file, the process plan, launch files, worlds and the veto command."""
