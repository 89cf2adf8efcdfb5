"""From the cells of a column of codes to each item's codes and scores."""
