"""Dice Attack!: its pure rules, its record, its players and the one loop that they all answer."""
