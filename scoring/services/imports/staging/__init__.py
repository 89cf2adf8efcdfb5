"""A file's way into the database: its rows are read and staged on disk, judged there, and then loaded."""
