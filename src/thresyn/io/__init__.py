"""Users' own files: pictures, patterns and tables."""
