"""The supported boards: building for them and programming them."""
