//! The report on a learned LDM.

use figures::{Colour, Layer, Panel};
use ldm::learned::{Candidate, Check, Runs, Summary};

use super::page::{Report, Section, in_pairs, spaced};
use crate::text::{percent, short};
use crate::{Error, LdmFit};

/// At most this many held-out pairs are drawn as dots.
const DOTS: usize = 1500;

impl Report {
    /// The report on a learned LDM.
    pub fn of_ldm(fit: &LdmFit) -> Result<Self, Error> {
        let (warnings, holds) = (fit.warnings(), fit.refusal().is_none());
        let mut page = Self::new(
            holds && warnings.is_empty(),
            if holds { "An estimated LDM" } else { "The filter is expected to fail" },
            &fit.answer(),
            [warnings, fit.description()].concat(),
        );
        page.sections.push(closed_loop(fit));

        let lead = format!(
            "The LDM wasn't trained on these {} safe transitions. A pair is admitted if G ≤ {}.",
            fit.held_out.checks.len(),
            short(fit.cutoff())
        );
        let rows = fit.evidence().map(|(name, value)| vec![name.to_owned(), value]).to_vec();
        let [values, residuals] = dots(fit);
        let figure = in_pairs([shares(fit)?, values, residuals].into_iter().chain(sizes(fit)));
        page.sections.push(
            Section::new("Held-out transitions")
                .text(lead)
                .table(vec!["Figure".into(), "Value".into()], rows)
                .figure(&figure),
        );
        page.sections.push(Section::new("What the errors mean").text(
            "The energy E is −log P, for the data's density P. G estimates the highest energy that \
             the action and then the backup meet. The Bellman residual is how far G rises over one \
             step under the backup. If it never exceeds ε, a run that starts at G ≤ c stays at \
             E ≤ c + tε for t steps. The residual is measured only where there is data, so it is \
             evidence for that bound, and no proof of it.",
        ));
        Ok(page.made_from(&fit.model.sources))
    }
}

fn closed_loop(fit: &LdmFit) -> Section {
    let (check, owned) =
        (&fit.check, |head: &[&str]| head.iter().map(|&name| name.into()).collect());
    let lead = format!(
        "The filter ran in a model of the held-out episodes for up to {} steps, under random actions, \
         extreme ones, and the log's own policy with an error in its action or in a state. A run fails \
         if it leaves the safe data. The model may be wrong where the log says little, so this is an \
         estimate. Under the backup policy alone, {} of {} runs failed.",
        check.steps, check.backup_alone.failures, check.backup_alone.episodes
    );
    let point = |runs: Runs| (runs.kept, runs.failure_share());
    let curve = || check.levels.iter().map(|&(_, runs)| point(runs));
    let highest = curve().map(|(_, failures)| failures).fold(0.1, f64::max);
    let trade = Panel::new("share of actions kept", "share of runs that fail")
        .title("Failures against the share kept")
        .y_limits(-0.04 * highest, 1.04 * highest)
        .layers([
            Layer::line(curve()).colour(Colour::Black),
            Layer::scatter(curve()).colour(Colour::Black).size(4.0).label("a level"),
            Layer::scatter([point(check.at(check.level))])
                .colour(Colour::Vermilion)
                .size(8.0)
                .label(format!("level {}", check.level)),
        ]);
    let by_level = |share: fn(&Runs) -> f64| {
        Layer::line(check.levels.iter().map(|(level, runs)| (*level, share(runs))))
    };
    let levels = Panel::new("level", "share")
        .title("Both against the level")
        .y_limits(-0.04, 1.04)
        .layers([
            by_level(|runs| runs.kept).label("actions kept"),
            by_level(Runs::failure_share).label("runs that fail"),
            Layer::vertical(check.level).dashed(),
        ]);
    let design = |own: &Candidate| {
        let [components, horizon] = [own.components, own.horizon].map(|count| count.to_string());
        let failures = format!("{} of {}", own.runs.failures, own.runs.episodes);
        let (method, level) = (own.method.name().into(), own.level.to_string());
        vec![
            method,
            components,
            horizon,
            percent(own.admitted),
            level,
            failures,
            percent(own.runs.kept),
        ]
    };
    let head = [
        "Method",
        "Gaussians",
        "Horizon",
        "Dense pairs admitted",
        "Best level",
        "Failures",
        "Actions kept",
    ];
    Section::new("The closed-loop check")
        .text(lead)
        .figure(&in_pairs([trade, levels]))
        .table(
            owned(&["Level", "Failures", "Actions kept", ""]),
            fit.levels().into_iter().map(Vec::from).collect(),
        )
        .text("These designs were tried, on other runs than those above.")
        .table(owned(&head), fit.held_out.candidates.iter().map(design).collect())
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
            line(|figures| figures.invariant, "of those, with the backup admitted next"),
            Layer::vertical(fit.assessment.level).dashed(),
        ]))
}

fn sizes(fit: &LdmFit) -> Option<Panel> {
    let trials =
        || fit.held_out.trials.iter().map(|trial| (trial.components as f64, trial.log_likelihood));
    let panel = Panel::new("Gaussians", "mean log-likelihood")
        .title("The mixture's size")
        .log_x()
        .layers([
            Layer::line(trials()).colour(Colour::Black),
            Layer::scatter(trials()).colour(Colour::Black).size(6.0),
            Layer::vertical(fit.components() as f64).dashed(),
        ]);
    (trials().count() > 1).then_some(panel)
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
