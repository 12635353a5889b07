"""The RTL compiled to a library, which is what `on="sim"` runs."""
