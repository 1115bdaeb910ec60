"""What the viewer plays, as plain data with no OpenGL: clips, timelines, frames and cameras."""
