"""The editor. Edits are plain functions from one `Draft` of a file to the next, and need no window."""
