"""Extraction with a schema: rules propose values from the layout, and checks verify them."""
