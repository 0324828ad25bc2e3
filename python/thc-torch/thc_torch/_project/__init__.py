"""Which files are an old project's own, and for which PyTorch it was written."""
