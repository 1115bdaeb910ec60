"""Reading an SVG drawing as a browser draws it. `reading.py` runs the steps in their order."""
