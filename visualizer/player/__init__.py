"""The JavaScript that paints a view in a browser, and the JSON that it is given."""
