"""Work on many like responses at once: pages for raters, and themes for leads."""
