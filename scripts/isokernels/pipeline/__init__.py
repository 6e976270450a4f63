"""From a config to jobs and their files. No other part of the package knows of a run."""
