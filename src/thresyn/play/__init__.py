"""The page that `thresyn play` serves. The browser draws, and the API computes."""
