"""What responses mean, for coding by groups and for exploring an item."""
