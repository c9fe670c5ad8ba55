"""The HTTP service and its web page. It needs the `serve` extra."""
