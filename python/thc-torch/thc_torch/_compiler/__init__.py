"""Mends what a compiler is given. preload.c diverts each one to __main__.py."""
