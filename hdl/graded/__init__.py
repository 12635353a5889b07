"""What a graded build adds to the array: graded states, and prototypes."""
