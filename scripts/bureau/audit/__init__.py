"""Reading a folder of results back: its rows, and the story of each."""
