"""Grade an answer to an exercise. The answer runs in a worker; all that decides its marks stays here."""
