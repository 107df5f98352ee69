"""Parse PTX into a typed program with control flow and source lines."""
