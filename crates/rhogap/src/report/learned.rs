//! The report on a learned LDM.

use figures::{Colour, Layer, Panel};
use ldm::learned::{Check, Summary};

use super::page::{Report, Section, in_pairs, spaced};
use crate::text::{percent, short};
use crate::{Error, LdmFit};

/// At most this many held-out pairs are drawn as dots.
const DOTS: usize = 1500;

impl Report {
    /// The report on a learned LDM.
    pub fn of_ldm(fit: &LdmFit) -> Result<Self, Error> {
        let (figures, warnings) = (fit.assessment.summary, fit.warnings());
        let answer = format!(
            "At level {}, it admits {} of the held-out pairs, and {} of those lead to a state with an admitted action.",
            fit.assessment.level,
            percent(figures.admitted),
            percent(figures.invariant)
        );
        let mut page = Self::new(
            warnings.is_empty(),
            "An estimated LDM",
            &answer,
            [fit.description(), warnings].concat(),
        );

        let lead = format!(
            "These {} transitions chose the mixture's size, and trained nothing. A pair is admitted if G ≤ {}.",
            fit.held_out.checks.len(),
            short(fit.cutoff())
        );
        let rows = fit.evidence().map(|(name, value)| vec![name.to_owned(), value]).to_vec();
        let [values, residuals] = dots(fit);
        let figure = in_pairs([shares(fit)?, sizes(fit), values, residuals]);
        page.sections.push(
            Section::new("Held-out checks")
                .text(lead)
                .table(vec!["Figure".into(), "Value".into()], rows)
                .figure(&figure),
        );
        page.sections.push(Section::new("What the errors mean").text(
            "The energy E is −log P, for the data's density P. G estimates the highest energy that \
             the best future actions ever meet. The Bellman residual is how far G rises over one \
             step under the best action. If it never exceeds ε, a run that starts at G ≤ c stays at \
             E ≤ c + tε for t steps. The residual is measured only where there is data, so it is \
             evidence for that bound, and no proof of it.",
        ));
        Ok(page.made_from(&fit.model.sources))
    }
}

fn shares(fit: &LdmFit) -> Result<Panel, Error> {
    let at = |level| Ok((level, fit.held_out.summary(fit.model.ldm().density().threshold(level)?)));
    let levels: Vec<_> = spaced(0.03, 0.99, 32).map(at).collect::<Result<_, Error>>()?;
    let line = |share: fn(&Summary) -> f64, label: &str| {
        Layer::line(levels.iter().map(|(level, figures)| (*level, share(figures)))).label(label)
    };
    Ok(Panel::new("level", "share of pairs")
        .title("What each level admits")
        .y_limits(0.0, 1.02)
        .layers([
            line(|figures| figures.dense, "the density admits"),
            line(|figures| figures.admitted, "the LDM admits"),
            line(|figures| figures.invariant, "of those, with an admitted action next"),
            Layer::vertical(fit.assessment.level).dashed(),
        ]))
}

fn sizes(fit: &LdmFit) -> Panel {
    let trials =
        || fit.held_out.trials.iter().map(|trial| (trial.components as f64, trial.log_likelihood));
    Panel::new("Gaussians", "mean log-likelihood").title("The mixture's size").log_x().layers([
        Layer::line(trials()).colour(Colour::Black),
        Layer::scatter(trials()).colour(Colour::Black).size(6.0),
        Layer::vertical(fit.components() as f64).dashed(),
    ])
}

fn dots(fit: &LdmFit) -> [Panel; 2] {
    let checks = &fit.held_out.checks;
    let some = || checks.iter().step_by(checks.len().div_ceil(DOTS));
    let lowest = some().map(|check| check.score.energy).fold(fit.cutoff(), f64::min);
    let highest = fit.cutoff() + (fit.cutoff() - lowest).max(1.0);
    let style = |layer: Layer| layer.colour(Colour::Black).size(2.5).opacity(0.35);
    let values = Layer::scatter(some().map(|check| (check.score.energy, check.score.value)));
    let admitted = some().filter(|check| check.score.value <= fit.cutoff());
    let residuals =
        Layer::scatter(admitted.map(|check: &Check| (check.score.value, check.residual())));
    [
        (Panel::new("energy E", "G").title("G against the energy"))
            .x_limits(lowest, highest)
            .y_limits(lowest, highest)
            .layers([
                style(values),
                Layer::horizontal(fit.cutoff()).dashed(),
                Layer::vertical(fit.cutoff()).dashed(),
            ]),
        Panel::new("G", "T G − G (nats)")
            .title("Bellman residuals of admitted pairs")
            .layers([style(residuals), Layer::horizontal(0.0)]),
    ]
}
