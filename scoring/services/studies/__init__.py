"""Studies as jobs of the site."""
