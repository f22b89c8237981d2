//! A learned LDM's stored form, in both versions.

use numerics::check;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::closed_loop::ClosedLoop;
use super::density::{LearnedDensity, QUANTILES};
use super::lanes::WIDEST;
use super::lookout::{Lookout, Parts};
use super::model::{Backed, LearnedLdm};
use super::network::Network;
use super::options::Method;
use super::policy::{Law, Policy};
use super::scale::Scale;
use super::selection::Selection;
use super::transitions::require_shape;
use crate::density::{Density, GaussianMixture};
use crate::error::Error;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    mixture: GaussianMixture,
    scale: Scale,
    energy_quantiles: Vec<f64>,
    policy: Law,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    future: Option<Network>,
    /// What version 2 adds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    filter: Option<Filter>,
}

#[derive(Serialize, Deserialize)]
struct Filter {
    selection: Selection,
    backup: Law,
    lookout: Parts,
    closed_loop: ClosedLoop,
}

impl Serialize for LearnedLdm {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { density, policy, future, backed, closed_loop } = self.clone();
        let filter = backed.zip(closed_loop).map(|(backed, closed_loop)| {
            let Backed { backup: Policy { selection, law }, lookout } = *backed;
            Filter { selection, backup: law, lookout: lookout.parts, closed_loop }
        });
        let (version, mixture) = (1 + u32::from(filter.is_some()), density.mixture().clone());
        let LearnedDensity { scale, quantiles: energy_quantiles, .. } = density;
        Stored { version, mixture, scale, energy_quantiles, policy: policy.law, future, filter }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for LearnedLdm {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?.checked().map_err(de::Error::custom)
    }
}

impl Stored {
    fn checked(self) -> Result<LearnedLdm, Error> {
        let Self { version, mixture, scale, energy_quantiles: quantiles, policy, future, filter } =
            self;
        let is_known = (1..=2).contains(&version);
        check::require(
            is_known,
            "the format version",
            version.into(),
            "1 or 2; fit the LDM again",
        )?;
        let (n, m) = policy.shape();
        let selection = filter.as_ref().map_or(Selection::all(n), |own| own.selection.clone());
        require_shape(n, m)?;
        require_shape(selection.states, m)?;
        let finite = quantiles.iter().all(|energy| energy.is_finite());
        let iterates = filter.as_ref().is_none_or(|own| own.lookout.method == Method::Iteration);
        let widest = if filter.is_some() { WIDEST } else { usize::MAX };
        let fits = |future: &Network| future.is_valid(n + m, 1) && future.width() <= widest;
        let holds = |test: &dyn Fn(&Filter) -> bool| filter.as_ref().is_none_or(test);
        let parts = [
            ("filter", filter.is_some() == (version == 2)),
            ("policy", policy.is_valid(n, m) && policy.mean.width() <= widest),
            ("mixture", mixture.dimension() == n + m && mixture.components().len() <= widest),
            ("scale", scale.is_valid(n + m)),
            ("network", future.is_some() == iterates && future.as_ref().is_none_or(fits)),
            (
                "table of energies",
                quantiles.len() == QUANTILES + 1 && finite && quantiles.is_sorted(),
            ),
            ("list of used states", selection.is_valid() && selection.used.len() == n),
            (
                "backup",
                holds(&|own| own.backup.is_valid(n, m) && own.backup.mean.width() <= widest),
            ),
            ("lookout", holds(&|own| own.lookout.is_valid([n, m, selection.states + m]))),
            ("closed-loop check", holds(&|own| own.closed_loop.is_valid())),
        ];
        if let Some((part, _)) = parts.into_iter().find(|(_, valid)| !valid) {
            return Err(Error::DamagedModel { part });
        }
        let density = LearnedDensity::new(mixture, scale, quantiles, selection.clone());
        let (backed, closed_loop) = filter
            .map(|Filter { selection, backup: law, lookout, closed_loop }| {
                let lookout = Lookout::new(lookout, &density, [&law, &policy], future.as_ref());
                (Box::new(Backed { backup: Policy { selection, law }, lookout }), closed_loop)
            })
            .unzip();
        let policy = Policy { selection, law: policy };
        Ok(LearnedLdm { density, policy, future, backed, closed_loop })
    }
}
