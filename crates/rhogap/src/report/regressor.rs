//! The report on a regressor.

use figures::{Colour, Layer, Panel};
use regression::{BoxBand, Noise, Region, Regressor};

use super::model::{DOTS, dots, slices};
use super::page::{Report, Section, in_pairs};
use crate::columns::numbered;
use crate::error::{Error, require_count};
use crate::text::{as_sentence, list, short};

/// The outputs that get figures.
const SHOWN_OUTPUTS: usize = 8;
const LEAD: &str = "Along each feature, with the others at their medians. The band holds on the whole box \
                    that the rows span, if its assumptions do. Neither it nor the deviations include the noise.";

impl Report {
    /// The report on a regressor, whose features have these `names`. With none they are x1, x2 and so on.
    pub fn of_regressor(model: &Regressor, names: &[String]) -> Result<Self, Error> {
        let names = match names {
            [] => numbered("x", model.features()).collect(),
            _ => names.to_vec(),
        };
        require_count("names", names.len(), model.features(), "feature")?;
        let targets: Vec<String> = match model.outputs() {
            1 => vec!["y".into()],
            several => numbered("y", several).collect(),
        };
        let answer =
            format!("A Gaussian process on {} rows of {}.", model.rows(), names.join(", "));
        let mut page = Self::new(true, "Fitted", &answer, Vec::new());
        let head = ["Output", "Prior deviation", "Noise", "Length scale of each feature"];
        let rows = targets.iter().zip(model.hyperparameters()).map(|(target, own)| {
            vec![target.clone(), short(own.signal_sd), short(own.noise_sd), list(&own.length_scale)]
        });
        let table =
            Section::new("Hyperparameters").table(head.map(String::from).into(), rows.collect());
        page.sections.push(table);
        let section = Section::new("The function");
        page.sections.push(match model.band(&Region::default()) {
            Ok(band) => (section.text(LEAD))
                .figure(&in_pairs(panels(model, &band, &names, &targets)?))
                .list(band.assumptions().iter().map(ToString::to_string).collect()),
            Err(cause) => section.text(as_sentence(cause)),
        });
        Ok(page)
    }
}

fn panels(
    model: &Regressor,
    band: &BoxBand,
    names: &[String],
    targets: &[String],
) -> Result<Vec<Panel>, regression::Error> {
    let mut panels = Vec::new();
    for (name, (axis, points)) in names.iter().zip(slices(model.posteriors()[0].rows())) {
        let (means, sds) = (model.predict(&points)?, model.deviations(&points, Noise::Excluded)?);
        let bounds = band.bounds(&points, &[])?;
        for (output, target) in targets.iter().enumerate().take(SHOWN_OUTPUTS) {
            let along = || axis.iter().copied().zip((output..).step_by(targets.len()));
            let outer = along().map(|(x, at)| (x, bounds[at].lo(), bounds[at].hi()));
            let inner =
                along().map(|(x, at)| (x, means[at] - 2.0 * sds[at], means[at] + 2.0 * sds[at]));
            let rows = model.posteriors()[output].rows();
            let shown = rows.iter().step_by(rows.len() / DOTS + 1).map(|(x, _, y)| (x[0], y));
            let mean = Layer::line(along().map(|(x, at)| (x, means[at])));
            panels.push(
                Panel::new(name, target)
                    .layer(Layer::band(outer).colour(Colour::Orange).label("band at 99%"))
                    .layer(Layer::band(inner).colour(Colour::Green).label("two deviations"))
                    .layers((names.len() == 1).then(|| dots(shown).label("data")))
                    .layer(mean.colour(Colour::Black).label("mean")),
            );
        }
    }
    Ok(panels)
}
