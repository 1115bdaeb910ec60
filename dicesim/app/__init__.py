"""Joins the window to games and runs. A show makes clips backstage, and the theatre plays them."""
