"""Pictures of a run, as inline SVG that needs no script, style sheet or other file."""
