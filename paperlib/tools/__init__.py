"""The command `paperlib`: reproduce, check, book and analyze. Start with cli.py."""
