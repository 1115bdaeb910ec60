"""What every layer shares: errors, units, seeds, files and the arrays of throws."""
