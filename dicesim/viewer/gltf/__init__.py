"""Animated glTF files. They share the window's meshes and pictures, but need no OpenGL."""
