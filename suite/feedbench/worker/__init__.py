"""The code that runs in the target's interpreter: Python 3.10 or later, standard library only.

Every sample pays for a fresh worker, so these modules import as little as they can.
"""
