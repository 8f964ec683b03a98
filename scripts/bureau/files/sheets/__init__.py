"""Users' tables, in and out, in whichever format they were saved."""
