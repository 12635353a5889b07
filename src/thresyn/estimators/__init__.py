"""scikit-learn classifiers that learn on the model, the compiled RTL or a board."""
