"""Turn a parsed kernel into the table of operations that the core runs."""
