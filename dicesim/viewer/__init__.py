"""The 3D viewer. A worker process simulates each throw, and the window plays back the recording."""
