"""How a game is shown, and how a person is asked, in the terminal and in the window."""
