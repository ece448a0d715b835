"""What each kind of experiment holds, and generators of its tasks."""
