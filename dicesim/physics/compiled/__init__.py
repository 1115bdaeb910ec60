"""The compiled engine, made for small convex dice that are mostly in the air. docs/engine.md is its guide."""
