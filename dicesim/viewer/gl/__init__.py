"""Drawing. It shows what it is handed, and runs no physics and no rules.

Importing a module that uses OpenGL fixes pyglet's choice between a window and no display, so reach those
through `surfaces` alone.
"""
