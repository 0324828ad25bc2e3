"""`thc-torch check`."""
