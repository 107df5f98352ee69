"""One module per subcommand, each with a `main` that takes its options and returns the exit status."""
