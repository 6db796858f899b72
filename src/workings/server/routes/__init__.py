"""The routes, a topic a file. Each turns a request into a library call, and shows the result."""
