"""Reading an SVG drawing as a browser draws it. `shapes.py` runs the steps in their order."""
