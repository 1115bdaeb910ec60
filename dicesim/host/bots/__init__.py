"""The usual bot, which looks at the table in any game.

1. `stock.py` knows some throws for each board and hand, tried on the empty board and at a die in each square
   of it. They are found when first needed, and all games share them.
2. `outlook.py` asks the rules what each ending is worth, in `forks.py` of the game that run to the end of the
   turn. Any later throw is drawn from the stock, with no physics. A few imagined games turn the scores into a
   chance of winning, and show whether high or low scores win, and whether the players are partners.
3. `plans.py` picks the throws that are worth a thought. Its `Effort` says how hard a bot looks.
4. `advice.py` tries the leaders among the real dice, but only while that could change the choice. It answers
   a question by forking each option, and keeps to the first unless another does better.
"""
