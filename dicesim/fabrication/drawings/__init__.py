"""A board as an SVG drawing: importing one, carrying its changes into the board's file, and exporting."""
