"""The tests' own figures, so that what they expect does not come from the code that they check."""

MM = 0.001
GRAVITY = 9.81
