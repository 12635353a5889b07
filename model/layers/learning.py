"""The forward pass, and learning from one sample.

Codes are held in doubles, so that BLAS does the sums. That is exact: the configuration keeps every
sum below 2**53, scaling by a power of two loses nothing, and `rint` rounds ties to even as the
gateware does. A vector of values starts with the bias input, 1.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from thresyn.model.layers import tables
from thresyn.model.layers.formats import Codes, Formats
from thresyn.model.layers.interface import Network, Targets, split_layers

Exact = NDArray[np.float64]


class Learner:
    def __init__(self, formats: Formats, network: Network) -> None:
        self.formats, self.sizes, self.synapse = formats, network.sizes.copy(), network.synapse
        self.activation = network.activation
        self.weights = network.weights.astype(np.float64)
        self.layers = split_layers(self.weights, self.sizes)
        self.saturations = 0

        # Both activations are tables here, which is the quickest way for numpy.
        hidden = tables.HIDDEN[network.activation](formats)
        self._activations = hidden.activations.astype(np.float64)
        self._slopes = hidden.slopes / formats.delta.one
        sum_one = formats.weight.one * formats.value.one
        self._hidden_entries_a_code = 2**hidden.fraction / sum_one
        self._hidden_zero_entry = float(hidden.zero_entry)
        self._entries_a_code = 2**formats.table_fraction / sum_one
        self._middle_entry = float(2 ** (formats.table_bits - 1))
        self._change_scale = 2.0**-formats.change_shift

    def with_bias(self, values: NDArray) -> Exact:
        biased = np.empty((*values.shape[:-1], 1 + values.shape[-1]))
        biased[..., 0], biased[..., 1:] = self.formats.value.one, values
        return biased

    def sums(self, weights: Exact, values: Exact) -> Exact:
        """s_i = sum_j w_ij v_j, or with threshold synapses gain * sum_j sign(w v) min(|w|, |v|).

        `values` is one vector, or one row for each sample.
        """
        if self.synapse == "multiply":
            return values.dot(weights.T)
        value, weight = self.formats.value, self.formats.weight
        bound = np.abs(values[..., None, :]) * (weight.one / value.one)
        clipped = np.maximum(np.minimum(weights, bound), -bound)
        return np.matvec(clipped, np.sign(values)) * (tables.THRESHOLD_GAIN * value.one)

    def forward(self, inputs: Exact) -> tuple[list[Exact], list[NDArray[np.intp]], Exact]:
        """h = activation(s), layer by layer, for one sample or a batch.

        Returns the values that each layer takes in, the table entries of each hidden layer's
        sums, and the output sums.
        """
        values, entries = [inputs], []
        for weights in self.layers[:-1]:
            sums = self.sums(weights, values[-1])
            # `take` clips the entries beyond a table's ends.
            entry = sums * self._hidden_entries_a_code + self._hidden_zero_entry
            entries.append(entry.astype(np.intp))
            values.append(self.with_bias(self._activations.take(entries[-1], mode="clip")))
        return values, entries, self.sums(self.layers[-1], values[-1])

    def learn(self, inputs: Exact, targets: Targets, loss: str, rate: int) -> Exact:
        """One pass, a sample at a time. Returns the output sums that each sample met.

            output delta_i = rate * error(s_i, d_i), rounded to nearest

        For the perceptron the error is D - A and no layer is hidden, which leaves
        w <- w + rate (D - A) x.
        """
        scale = rate / self.formats.delta.one
        deltas_for = self._huber(scale) if loss == "huber" else self._looked_up(loss, scale)
        met = np.empty((len(targets), self.sizes[-1]))
        for sample, target, sums in zip(inputs, targets, met, strict=True):
            values, hidden, sums[:] = self.forward(sample)
            if np.count_nonzero(deltas := deltas_for(sums, target)):
                self._update(values, hidden, deltas)
        return met

    def _looked_up(self, loss: str, rate: float) -> Callable[[Exact, NDArray], Exact]:
        for_one = np.rint(tables.errors(self.formats, loss) * rate)
        for_zero = -for_one[::-1]

        def deltas(sums: Exact, target: NDArray) -> Exact:
            at = (sums * self._entries_a_code + self._middle_entry).astype(np.intp)
            return np.where(target, for_one.take(at, mode="clip"), for_zero.take(at, mode="clip"))

        return deltas

    def _huber(self, rate: float) -> Callable[[Exact, NDArray], Exact]:
        """error = d - s, from -1 to just under 1, rounded down to the fraction bits of a delta."""
        one, value_one = float(self.formats.weight.one), float(self.formats.value.one)
        to_delta = self.formats.delta.one / one

        def deltas(sums: Exact, target: NDArray) -> Exact:
            errors = np.maximum(np.minimum(target - sums // value_one, one - 1), -one)
            return np.rint(np.floor(errors * to_delta) * rate)

        return deltas

    def cut(self, sums: Exact) -> Codes:
        """Sums as the engine reports and compares them."""
        return sums.astype(np.int64) >> self.formats.value.fraction

    def _update(self, values: list[Exact], hidden: list[NDArray[np.intp]], deltas: Exact) -> None:
        """w_ij <- clip(w_ij + delta_i v_j), rounded to nearest, from the last layer back."""
        for layer, weights in reversed(list(enumerate(self.layers))):
            changes = (deltas * self._change_scale)[:, None].dot(values[layer][None])
            if layer:
                deltas = self._hidden_deltas(deltas, weights, hidden[layer - 1])
            weights += np.rint(changes, out=changes)
        self._saturate()

    def _hidden_deltas(self, deltas: Exact, weights: Exact, entries: NDArray[np.intp]) -> Exact:
        """delta_j = slope(s_j) * clip(sum_i delta_i w_ij), with w before its update.

        The product is rounded to nearest. So is the sum over i, with its rare ties going up.
        """
        max_delta = float(self.formats.delta.max_code)
        sums = np.floor(deltas.dot(weights)[1:] / self.formats.weight.one + 0.5)
        clipped = np.maximum(np.minimum(sums, max_delta), -max_delta)
        return np.rint(clipped * self._slopes.take(entries, mode="clip"))

    def _saturate(self) -> None:
        """Clip the weights, and count those that needed it."""
        magnitudes, max_code = np.abs(self.weights), self.formats.weight.max_code
        if magnitudes[magnitudes.argmax()] > max_code:
            self.saturations += int(np.count_nonzero(magnitudes > max_code))
            self.weights.clip(-max_code, max_code, out=self.weights)
