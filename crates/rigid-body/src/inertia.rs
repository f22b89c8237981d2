//! The ten numbers in which a body's dynamics are linear.

use crate::space::{Matrix, Placement, Vector, product, transposed};

/// How many inertial parameters a body has.
pub const PARAMETERS: usize = 10;

/// What each entry of an [`Inertia`] is called.
pub const PARAMETER_NAMES: [&str; PARAMETERS] =
    ["mass", "mass*x", "mass*y", "mass*z", "ixx", "ixy", "iyy", "ixz", "iyz", "izz"];

/// A body's mass, its first moment and its inertia tensor, in the order of [`PARAMETER_NAMES`].
///
/// The moments are about the origin of the link's frame, and not about the centre of mass.
pub type Inertia = [f64; PARAMETERS];

/// The row and the column of each of the tensor's entries in an [`Inertia`].
pub(crate) const TENSOR_ENTRIES: [(usize, usize); 6] =
    [(0, 0), (0, 1), (1, 1), (0, 2), (1, 2), (2, 2)];

#[inline]
pub(crate) fn split(inertia: &Inertia) -> (f64, Vector<f64>, Matrix) {
    let [mass, x, y, z, xx, xy, yy, xz, yz, zz] = *inertia;
    (mass, Vector([x, y, z]), [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
}

/// Adds a part with this `tensor` about its `centre` of mass, by the parallel axis theorem.
pub(crate) fn add_part(sum: &mut Inertia, mass: f64, tensor: &Matrix, centre: &Placement) {
    let Placement { rotation, translation: place } = centre;
    let turned = product(rotation, &product(tensor, &transposed(rotation)));
    let square = numerics::dot(place, place);
    sum[0] += mass;
    sum[1..4].iter_mut().zip(place).for_each(|(moment, place)| *moment += mass * place);
    for (entry, (row, column)) in sum[4..].iter_mut().zip(TENSOR_ENTRIES) {
        let shifted = f64::from(row == column) * square - place[row] * place[column];
        *entry += turned[row][column] + mass * shifted;
    }
}
