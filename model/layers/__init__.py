"""The layer engine: the perceptron and backpropagation, in fixed point."""
