"""What the instruments draw beside a verdict."""
