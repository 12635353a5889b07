"""What every other package may use: errors, progress, wording, files and outside programs."""
