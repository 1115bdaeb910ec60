"""Boards to and from other tools: SVG drawings in, and SVG, PDF and meshes out."""
