"""The window's menus, with a file for each screen. `viewer/gl/menu_card.py` draws them."""
