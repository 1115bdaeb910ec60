"""The compiled engine, made for small convex dice that are mostly in the air. See docs/engines.md."""
