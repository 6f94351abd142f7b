"""The parts of tools/dev that run once set-up has installed Python."""
