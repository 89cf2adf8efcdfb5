"""The coordinator's pages of one assessment."""
