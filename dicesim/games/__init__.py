"""The games that come with dicesim. `host/code.py` lists them."""
