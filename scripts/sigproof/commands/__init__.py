"""What the `sigproof` command does. Each module is imported only when its command runs."""
