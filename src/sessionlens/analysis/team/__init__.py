"""What may leave a person's machine, and the weekly review of what a team's exports hold."""
