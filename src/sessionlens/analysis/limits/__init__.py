"""What used up a subscription's limit.

readings ─► windows ─► membership (the requests in each) ─► steps ─► calibration ─► parts. `survey` runs them in turn.
"""
