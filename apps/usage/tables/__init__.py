"""The columns of the tables under Usage, Tools and Files. A CSV gives money in dollars, for spreadsheets."""
