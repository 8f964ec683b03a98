"""Reading a document by a schema: layout and rules propose values, and its checks verify them."""
