"""Reaches every Python and every compiler of a tree of processes, as it starts."""
