"""The forms of the coordinator's and the administrator's pages."""
