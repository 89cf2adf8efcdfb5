"""Pages: parse, check access, call one service, render."""
