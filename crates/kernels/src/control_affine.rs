//! The composite kernel of f(x) + Σⱼ gⱼ(x) uⱼ.

use serde::{Deserialize, Serialize};

use crate::error::KernelError;
use crate::kernel::Kernel;

/// k((x, u), (x′, u′)) = k<sub>f</sub>(x, x′) + Σⱼ uⱼ k<sub>gⱼ</sub>(x, x′) uⱼ′.
///
/// Source: Lederer, Capone, Umlauft and Hirche (2020), equation (6), for any number of inputs. With
/// none, it is an ordinary kernel. *Component* 0 is f, and component j is gⱼ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts", into = "Parts")]
pub struct ControlAffineKernel {
    components: Vec<Kernel>,
}

impl ControlAffineKernel {
    /// Joins the kernel of f with one kernel per input.
    pub fn new(f: Kernel, g: Vec<Kernel>) -> Result<Self, KernelError> {
        if g.iter().any(|kernel| kernel.periods() != f.periods()) {
            return Err(KernelError::Mismatch);
        }
        Ok(Self { components: std::iter::once(f).chain(g).collect() })
    }

    /// The kernel of f, then that of each gⱼ.
    pub fn components(&self) -> &[Kernel] {
        &self.components
    }

    /// The kernel of f.
    pub fn f(&self) -> &Kernel {
        &self.components[0]
    }

    /// The kernel of each gⱼ.
    pub fn g(&self) -> &[Kernel] {
        &self.components[1..]
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.f().states()
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.g().len()
    }

    /// The covariance k((x, u), (x′, u′)), or NaN if a slice has the wrong length.
    pub fn value(&self, (x, u): (&[f64], &[f64]), (other_x, other_u): (&[f64], &[f64])) -> f64 {
        if u.len() != self.inputs() || other_u.len() != self.inputs() {
            return f64::NAN;
        }
        let inputs = self.g().iter().zip(u).zip(other_u);
        self.f().value(x, other_x)
            + inputs.map(|((g, u), v)| u * v * g.value(x, other_x)).sum::<f64>()
    }
}

impl From<Kernel> for ControlAffineKernel {
    fn from(f: Kernel) -> Self {
        Self { components: vec![f] }
    }
}

/// The stored form.
#[derive(Serialize, Deserialize)]
struct Parts {
    f: Kernel,
    #[serde(default)]
    g: Vec<Kernel>,
}

impl From<ControlAffineKernel> for Parts {
    fn from(kernel: ControlAffineKernel) -> Self {
        Self { f: kernel.f().clone(), g: kernel.g().to_vec() }
    }
}

impl TryFrom<Parts> for ControlAffineKernel {
    type Error = KernelError;

    fn try_from(parts: Parts) -> Result<Self, KernelError> {
        Self::new(parts.f, parts.g)
    }
}
