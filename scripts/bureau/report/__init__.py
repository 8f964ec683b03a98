"""Reading a folder of results back: the story of each row, and the HTML report."""
