"""The associative memory. Start with memory.py, whose `Memory` hands its work to the rest.

kinds.py      binary, graded and prototype memories: what differs between them
rules.py      the table of learning rules, with their settings and schedules
report.py     how well stored patterns come back, and when that is too badly
endings.py    which stored pattern a recall ended in; tracing.py has the steps on the way
coding.py     users' values as bits and levels; sigmoid.py has a graded memory's gain
location.py   opening a device with room; file.py saves what it holds
"""
