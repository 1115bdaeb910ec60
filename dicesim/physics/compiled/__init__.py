"""The compiled engine, made for small convex dice that are mostly in the air.

A die is a convex core inside a margin as thick as its edge radius, or a thin one if its edges are sharp. The
core never enters anything, so a contact lies between a corner and a surface, or between two edges.

`world.py` and `packing.py` are ordinary Python, and fill the structs of `state.py`. The loop in `toss.py`
asks `detection.py` for the contacts, and then does one of the three things in `motion.py`:

- It strikes, if a point is closing fast. All that touch at that instant are solved together, in no time.
- It flies, if nothing can be hit for a while. That is exact, up to the soonest that any corner could hit.
- It steps, by leapfrog, if the die is in lasting contact.

`settling.py` tells when a die is at rest. It is then a fixed obstacle until a moving die touches it. All the
dice of a toss are on one clock, and take the short steps of the fastest.

A throw is 100 to 250 such events, each of which waits for the one before. Among dice, most of the time goes
on finding contacts.

Compiled functions cannot run as plain Python. To try one, call it from a `numba.njit` function, as
tests/physics/compiled/test_geometry.py does. Set NUMBA_BOUNDSCHECK=1 to check every index.
"""
