"""Questions that take many runs.

In the folder of each, `run.py` makes the runs, `findings.py` draws the figures from them,
`wording.py` and `plot.py` show those, and `result.py` is what the user gets, with its folder.
The files beside the folders are shared by them all.
"""
