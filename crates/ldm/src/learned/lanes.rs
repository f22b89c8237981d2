//! Small layers on a few rows at a time, in f32 and without allocating.
//!
//! A layer's outputs lie along the vector's lanes, so one row is as efficient as many.

use pulp::Simd;

use super::regression::Regression;
use super::scale::Scale;

const LANES: usize = 16;
/// The most entries in a row, and so the most units in a layer and Gaussians in a mixture.
pub(super) const WIDEST: usize = 256;
/// Weights smaller than this become zero, since subnormal products are slow.
const NEGLIGIBLE: f64 = 1e-20;

/// A layer's inputs or outputs.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Row(pub(super) [f32; WIDEST]);

/// One cache line of outputs, or of the weights from one input to them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub(super) struct Line([f32; LANES]);

impl Row {
    pub(super) const ZERO: Self = Self([0.0; WIDEST]);

    #[inline(always)]
    pub(super) fn set_line(&mut self, block: usize, line: Line) {
        self.0.as_chunks_mut().0[block] = line.0;
    }
}

impl Line {
    pub(super) const ZERO: Self = Self([0.0; LANES]);

    /// The lines that `outputs` entries fill.
    pub(super) fn count(outputs: usize) -> usize {
        outputs.div_ceil(LANES)
    }

    /// The `block`-th line of a list of `outputs` entries, which is padded with `padding`.
    pub(super) fn of(
        block: usize,
        outputs: usize,
        padding: f32,
        entry: impl Fn(usize) -> f64,
    ) -> Self {
        let rounded = |value: f64| if value.abs() < NEGLIGIBLE { 0.0 } else { value as f32 };
        Self(std::array::from_fn(|lane| match block * LANES + lane {
            output if output < outputs => rounded(entry(output)),
            _ => padding,
        }))
    }

    #[inline(always)]
    pub(super) fn add_scaled<S: Simd>(&mut self, simd: S, other: &Self, factor: f32) {
        let (sums, terms) = (S::as_mut_simd_f32s(&mut self.0).0, S::as_simd_f32s(&other.0).0);
        let factor = simd.splat_f32s(factor);
        for part in 0..sums.len() {
            sums[part] = simd.mul_add_e_f32s(terms[part], factor, sums[part]);
        }
    }

    #[inline(always)]
    fn rectify<S: Simd>(&mut self, simd: S) {
        for part in S::as_mut_simd_f32s(&mut self.0).0 {
            *part = simd.max_f32s(*part, simd.splat_f32s(0.0));
        }
    }

    #[inline(always)]
    pub(super) fn largest<S: Simd>(&self, simd: S) -> f32 {
        let parts = S::as_simd_f32s(&self.0).0;
        let mut largest = parts[0];
        for &part in &parts[1..] {
            largest = simd.max_f32s(largest, part);
        }
        simd.reduce_max_f32s(largest)
    }

    #[inline(always)]
    pub(super) fn sum_of_squares<S: Simd>(&self, simd: S) -> f32 {
        let mut sum = simd.splat_f32s(0.0);
        for &part in S::as_simd_f32s(&self.0).0 {
            sum = simd.mul_add_e_f32s(part, part, sum);
        }
        simd.reduce_sum_f32s(sum)
    }
}

/// An affine map: the weights from each input in turn, and then the biases.
#[derive(Clone)]
pub(super) struct Affine {
    pub(super) outputs: usize,
    pub(super) entries: Vec<f64>,
}

impl Affine {
    /// The same map, for inputs in the standard units of `wanted` and not of `own`.
    fn reading(mut self, own: &Scale, wanted: &Scale) -> Self {
        let (weights, biases) = self.entries.split_at_mut(own.width() * self.outputs);
        for (input, weights) in weights.chunks_exact_mut(self.outputs).enumerate() {
            let offset = (wanted.means[input] - own.means[input]) / own.deviations[input];
            for (weight, bias) in weights.iter_mut().zip(&mut *biases) {
                *bias += *weight * offset;
                *weight *= wanted.deviations[input] / own.deviations[input];
            }
        }
        self
    }

    /// The same map, with each output multiplied by a factor and then shifted.
    fn writing(mut self, factor_and_shift: impl Fn(usize) -> (f64, f64)) -> Self {
        let biases = self.entries.len() - self.outputs;
        for (at, entry) in self.entries.iter_mut().enumerate() {
            let (factor, shift) = factor_and_shift(at % self.outputs);
            *entry = *entry * factor + if at < biases { 0.0 } else { shift };
        }
        self
    }
}

impl Regression {
    /// The linear part, from the standard units of `from` to those of `to`.
    pub(super) fn linear_between(&self, from: &Scale, to: &Scale) -> Option<Affine> {
        let own = Affine { outputs: self.outputs.width(), entries: self.linear.clone()? };
        let standard = |at: usize| (to.deviations[at].recip(), -to.means[at] / to.deviations[at]);
        Some(own.reading(&self.inputs, from).writing(standard))
    }
}

/// `M` affine maps of one shape. Row r goes through map r mod `M`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layer<const M: usize> {
    inputs: usize,
    /// For each line of outputs, the weights from each input and then the biases.
    lines: Vec<[Line; M]>,
}

impl<const M: usize> Layer<M> {
    pub(super) fn new(maps: [&Affine; M]) -> Self {
        let outputs = maps[0].outputs;
        let inputs = maps[0].entries.len() / outputs - 1;
        let lines = |block| {
            (0..=inputs).map(move |input| {
                maps.map(|map| {
                    Line::of(block, outputs, 0.0, |at| map.entries[input * outputs + at])
                })
            })
        };
        Self { inputs, lines: (0..Line::count(outputs)).flat_map(lines).collect() }
    }

    /// The multiplications for one row.
    pub(super) fn work(&self) -> usize {
        self.lines.len() * LANES
    }

    pub(super) fn blocks(&self) -> usize {
        self.lines.len() / (self.inputs + 1)
    }

    /// One line of the outputs for each of the rows.
    #[inline(always)]
    pub(super) fn block<S: Simd, const R: usize>(
        &self,
        simd: S,
        block: usize,
        from: &[Row; R],
    ) -> [Line; R] {
        let inputs = self.inputs.min(WIDEST);
        let (weights, biases) = self.lines[block * (inputs + 1)..].split_at(inputs);
        let mut sums = [Line::ZERO; R];
        for (row, sum) in sums.iter_mut().enumerate() {
            *sum = biases[0][row % M];
        }
        for (input, weights) in weights.iter().enumerate() {
            for row in 0..R {
                sums[row].add_scaled(simd, &weights[row % M], from[row].0[input]);
            }
        }
        sums
    }

    #[inline(always)]
    fn rectified<S: Simd, const R: usize>(&self, simd: S, from: &[Row; R], to: &mut [Row; R]) {
        for block in 0..self.blocks() {
            let mut sums = self.block(simd, block, from);
            for row in 0..R {
                sums[row].rectify(simd);
                to[row].set_line(block, sums[row]);
            }
        }
    }
}

/// `M` regressions of one shape, between standard units.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Packed<const M: usize> {
    blocks: usize,
    linear: Option<Layer<M>>,
    network: Option<[Layer<M>; 3]>,
}

/// Room for the two hidden layers of `R` rows.
pub(super) type Hidden<const R: usize> = [[Row; R]; 2];

impl<const M: usize> Packed<M> {
    /// Takes inputs in the standard units of `from`, and gives outputs in those of `to`.
    pub(super) fn new(members: [&Regression; M], from: &Scale, to: &Scale) -> Self {
        let outputs = members[0].outputs.width();
        let linear = |member: &Regression| member.linear_between(from, to);
        let network = |member: &Regression| {
            let [first, second, last] = member.network.as_ref()?.layers();
            let standard = |at: usize| {
                // The linear part has already taken the mean away.
                let mean = if member.linear.is_some() { 0.0 } else { to.means[at] };
                let Scale { means, deviations } = &member.outputs;
                (deviations[at] / to.deviations[at], (means[at] - mean) / to.deviations[at])
            };
            let affine = |(outputs, entries)| Affine { outputs, entries };
            Some([
                affine(first).reading(&member.inputs, from),
                affine(second),
                affine(last).writing(standard),
            ])
        };
        let linears: Option<Vec<_>> = members.into_iter().map(linear).collect();
        let networks: Option<Vec<_>> = members.into_iter().map(network).collect();
        Self {
            blocks: Line::count(outputs),
            linear: linears.map(|maps| Layer::new(std::array::from_fn(|member| &maps[member]))),
            network: networks.map(|maps| {
                [0, 1, 2].map(|layer| Layer::new(std::array::from_fn(|at| &maps[at][layer])))
            }),
        }
    }

    /// The multiplications for one row.
    pub(super) fn work(&self) -> usize {
        self.linear.iter().chain(self.network.iter().flatten()).map(Layer::work).sum()
    }

    /// Writes whole lines, so up to 15 entries past the outputs become zero.
    #[inline(always)]
    pub(super) fn apply<S: Simd, const R: usize>(
        &self,
        simd: S,
        from: &[Row; R],
        to: &mut [Row; R],
        [lower, upper]: &mut Hidden<R>,
    ) {
        if let Some([first, second, _]) = &self.network {
            first.rectified(simd, from, lower);
            second.rectified(simd, lower, upper);
        }
        for block in 0..self.blocks {
            let mut sums = match &self.linear {
                Some(linear) => linear.block(simd, block, from),
                None => [Line::ZERO; R],
            };
            if let Some([.., last]) = &self.network {
                let terms = last.block(simd, block, upper);
                for row in 0..R {
                    sums[row].add_scaled(simd, &terms[row], 1.0);
                }
            }
            for row in 0..R {
                to[row].set_line(block, sums[row]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulp::{Arch, WithSimd};
    use rand::RngExt;

    use super::*;
    use crate::learned::network::{Network, Tape};
    use crate::learned::stream::Stream;

    struct Once<'a>(&'a Packed<1>, Row);

    impl WithSimd for Once<'_> {
        type Output = Row;

        fn with_simd<S: Simd>(self, simd: S) -> Row {
            let mut outputs = [Row::ZERO];
            self.0.apply(simd, &[self.1], &mut outputs, &mut [[Row::ZERO]; 2]);
            outputs[0]
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]

        #[test]
        fn a_packed_regression_equals_its_batches(seed: u64, [n, k, hidden] in [1..40usize, 1..40, 1..40], parts in 1..4u8) {
            let mut rng = Stream::Ldm.of(seed);
            let network = (parts & 1 > 0).then(|| Network::new(n, hidden, k, &mut rng));
            let mut draw = |len| (0..len).map(|_| rng.random_range(0.5..2.0)).collect::<Vec<f64>>();
            let [inputs, outputs, from, to] = [n, k, n, k].map(|len| Scale { means: draw(len), deviations: draw(len) });
            let (linear, point) = ((parts & 2 > 0).then(|| draw((n + 1) * k)), draw(n));
            let regression = Regression { inputs, outputs, network, linear };

            let expected = to.standardise(&regression.predict(&point, &mut Tape::default()));
            let (packed, mut row) = (Packed::new([&regression], &from, &to), Row::ZERO);
            row.0[..n].copy_from_slice(&from.standardise(&point));
            for found in [Arch::new().dispatch(Once(&packed, row)), Arch::Scalar.dispatch(Once(&packed, row))] {
                prop_assert!(expected.iter().zip(found.0).all(|(a, b)| (a - b).abs() < 1e-3));
            }
        }
    }
}
