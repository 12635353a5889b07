"""The forward pass, and learning from one sample.

Codes are held in doubles, so that BLAS does the sums. That is exact: the configuration keeps every
sum below 2**53, scaling by a power of two loses nothing, and `rint` rounds ties to even as the
gateware does. A vector of values starts with the bias input, 1.
"""

import numpy as np
from numpy.typing import NDArray

from thresyn.model.layers import tables
from thresyn.model.layers.formats import Codes, Formats
from thresyn.model.layers.interface import Bits, Network, split_layers

Exact = NDArray[np.float64]


class Learner:
    def __init__(self, formats: Formats, network: Network) -> None:
        self.formats, self.sizes, self.synapse = formats, network.sizes.copy(), network.synapse
        self.weights = network.weights.astype(np.float64)
        self.layers = split_layers(self.weights, self.sizes)
        self.saturations = 0

        self._activations = tables.activations(formats).astype(np.float64)
        self._slopes = tables.slopes(formats) / formats.delta.one
        self._sum_one = float(formats.weight.one * formats.value.one)
        self._entries_a_code = 2**formats.table_fraction / self._sum_one
        self._middle_entry = float(2 ** (formats.table_bits - 1))
        self._change_scale = 2.0**-formats.change_shift

    def with_bias(self, values: NDArray) -> Exact:
        biased = np.full((*values.shape[:-1], 1 + values.shape[-1]), float(self.formats.value.one))
        biased[..., 1:] = values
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

    def entries(self, sums: Exact) -> NDArray[np.intp]:
        """The table entry of each sum. `take` clips those beyond the ends."""
        return (sums * self._entries_a_code + self._middle_entry).astype(np.intp)

    def forward(self, inputs: Exact) -> Exact:
        """The output sums for a batch of samples."""
        values = inputs
        for weights in self.layers[:-1]:
            entries = self.entries(self.sums(weights, values))
            values = self.with_bias(self._activations.take(entries, mode="clip"))
        return self.sums(self.layers[-1], values)

    def learn(self, inputs: Exact, targets: Bits, loss: str, rate: int) -> Exact:
        """One pass, a sample at a time. Returns the output sums that each sample met.

            output delta_i = rate * error(s_i, d_i)
            hidden delta_j = slope(s_j) * sum_i delta_i w_ij       with w before its update
            w_ij          <- clip(w_ij + delta_i v_j)

        Products are rounded to nearest. So is the sum over i, with its rare ties going up. For the
        perceptron the error is D - A and no layer is hidden, which leaves w <- w + rate (D - A) x.
        """
        rising = np.rint(tables.errors(self.formats, loss) * (rate / self.formats.delta.one))
        falling = -rising[::-1]
        hidden = [self.with_bias(np.zeros(size)) for size in self.sizes[1:-1]]
        met = np.empty(targets.shape)
        for sample, target, output in zip(inputs, targets, met, strict=True):
            values, slopes = [sample, *hidden], []
            for layer, outputs in enumerate(hidden):
                entries = self.entries(self.sums(self.layers[layer], values[layer]))
                outputs[1:] = self._activations.take(entries, mode="clip")
                slopes.append(self._slopes.take(entries, mode="clip"))
            output[:] = self.sums(self.layers[-1], values[-1])
            entries = self.entries(output)
            deltas = np.where(
                target, rising.take(entries, mode="clip"), falling.take(entries, mode="clip")
            )
            if np.count_nonzero(deltas):
                self._update(values, slopes, deltas)
        return met

    def cut(self, sums: Exact) -> Codes:
        """Sums as the engine reports and compares them."""
        return sums.astype(np.int64) >> self.formats.value.fraction

    def _update(self, values: list[Exact], slopes: list[Exact], deltas: Exact) -> None:
        weight, most = self.formats.weight, float(self.formats.delta.max_code)
        for layer in reversed(range(len(self.layers))):
            weights = self.layers[layer]
            changes = (deltas * self._change_scale)[:, None].dot(values[layer][None])
            if layer:
                back = np.floor(deltas.dot(weights)[1:] / weight.one + 0.5)
                deltas = np.rint(np.maximum(np.minimum(back, most), -most) * slopes[layer - 1])
            weights += np.rint(changes, out=changes)
        magnitudes = np.abs(self.weights)
        if magnitudes[magnitudes.argmax()] > weight.max_code:
            self.saturations += int(np.count_nonzero(magnitudes > weight.max_code))
            self.weights.clip(-weight.max_code, weight.max_code, out=self.weights)
