"""Reports on a folder of results: an explanation of each row, and the HTML report."""
