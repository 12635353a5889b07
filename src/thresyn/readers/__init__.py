"""Users' own files: pictures, arrays and grids as patterns, and tables as samples."""
