"""An optimisation: CXXRTL's output rewritten so that the lanes run as loops."""
