"""The search for the policies that give the most correct answers for their cost."""
