"""Files that came through a page or the API: they are kept, previewed, and imported in a job."""
