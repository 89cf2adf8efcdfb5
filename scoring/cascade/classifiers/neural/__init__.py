"""The code that needs torch. Import it inside the function that uses it."""
