"""Two parts of a bill, side by side: what differs, how surely, and what the difference is worth."""
