"""Each subcommand is a module with a `main` that takes its options and returns the exit status."""
