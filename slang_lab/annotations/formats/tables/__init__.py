"""Tables of labels from any tool: CSV, Raven selections, workbooks and their kin."""
