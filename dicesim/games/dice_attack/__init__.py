"""Dice Attack!: a dexterity game in which players flick d12s onto boards."""
