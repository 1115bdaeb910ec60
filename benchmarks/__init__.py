"""What needs thousands of throws or a clock. `python -m benchmarks --help` tells how to run one."""
