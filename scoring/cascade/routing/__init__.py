"""Which responses the machine codes and which go to people, as rules that the site and the studies share."""
