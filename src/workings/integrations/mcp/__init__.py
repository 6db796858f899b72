"""Private: the server behind `workings mcp`. Its client is a model, and is not trusted."""
