#!/usr/bin/env python
"""The `omethi` command, from a checkout."""

from omethi_site.cli import main

if __name__ == "__main__":
    main()
