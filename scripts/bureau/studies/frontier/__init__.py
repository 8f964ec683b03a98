"""The search for the policies that give the most right answers for their cost."""
