"""What the instruments watch an answer with."""
