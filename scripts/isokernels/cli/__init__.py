"""The `isokernels` command: argument parsing, progress display and the run summary."""
