"""Pages and pictures for people. The only layer that imports matplotlib."""
