"""An optimisation: CXXRTL's output rewritten so that the lanes run as loops.

It changes no result. Its one user is compile.py, which skips it if $THRESYN_PLAIN_CXXRTL is set.
"""
