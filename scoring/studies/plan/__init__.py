"""`plan`: the codes that raters will owe under each promise, before the first response arrives."""
