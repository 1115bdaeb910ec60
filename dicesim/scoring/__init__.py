"""The contact classifier: which zone each resting die sits on, and what it scores."""
