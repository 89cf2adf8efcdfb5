"""The figures that pages and reports show. These modules only read."""
