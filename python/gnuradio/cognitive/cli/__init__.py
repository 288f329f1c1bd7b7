"""The `gr-cognitive` command. Each file parses, calls and prints; heavy imports wait for `run`."""
