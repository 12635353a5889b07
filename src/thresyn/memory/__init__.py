"""The associative memory. Start with memory.py, whose `Memory` hands its work to the rest.

kinds.py      binary, graded and prototype memories: what differs between them
storing.py    adding patterns; forgetting.py takes them out
rules.py      the table of learning rules; host_rules.py has those that are Python functions
schedule.py   the perceptron rule's margins; rounding.py brings a function's weights to codes
report.py     how well stored patterns come back, and when that is too badly
probes.py     what a recall takes; results.py has what it gives, and endings.py where it ended
tracing.py    the steps of one recall; temperature.py has recall with noise
layout.py     users' arrays as rows; coding.py has their values as bits and levels
notes.py      what a memory knows besides its device; sigmoid.py has a graded memory's gain
location.py   opening a device with room; file.py saves what it holds, attaching.py its notes
"""
