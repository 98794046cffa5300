"""A report to send: `content` gathers it, `sentences` words it, `page` or `workbook` shows it."""
