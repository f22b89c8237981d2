//! The sections that put a model beside its log: a held-out simulation, and the residuals' spectrum.

use figures::{Colour, Figure, Layer, Panel};
use identify::{Fitted, Replay, Spectrum};

use super::page::{Section, in_pairs};
use crate::text::short;

pub(super) fn sections(fit: &Fitted) -> Vec<Section> {
    let Some(found) = fit.validation() else { return Vec::new() };
    let simulated = found.simulation.as_ref().map(|run| simulation(fit, run));
    simulated
        .into_iter()
        .chain((!found.spectra.is_empty()).then(|| spectra(fit, &found.spectra)))
        .collect()
}

fn simulation(fit: &Fitted, run: &Replay) -> Section {
    let positions = fit.names().states.iter().step_by(fit.order());
    let panel = |(chain, name): (usize, &String)| {
        let curve = |values: &[f64]| {
            let own = values.iter().skip(chain).step_by(run.error.len()).enumerate();
            Layer::line(
                own.map(|(instant, &value)| (run.start_s + instant as f64 * run.period_s, value)),
            )
        };
        Panel::new("time (s)", name)
            .layer(curve(&run.measured).colour(Colour::Black).label("measured"))
            .layer(curve(&run.simulated).colour(Colour::Orange).dashed().label("simulated"))
    };
    let start = match run.horizon_s.map(short) {
        None => "It starts from the log's state once, and then runs freely.".into(),
        Some(ahead) => format!(
            "A free run drifts away, as it does on any plant that doesn't settle by itself. So this one \
             starts again from the log's state every {ahead} s."
        ),
    };
    Section::new("A held-out simulation")
        .text(format!(
            "The model is fitted without this stretch, and driven by its logged inputs. {start}"
        ))
        .figure(&Figure::grid(1, positions.enumerate().map(panel)).panel_size(810.0, 220.0))
}

fn spectra(fit: &Fitted, spectra: &[Spectrum]) -> Section {
    let panel = |(spectrum, target): (&Spectrum, &String)| {
        let curve = |values: &[f64]| {
            Layer::line(
                (1..).map(|bin| f64::from(bin) * spectrum.step_hz).zip(values.iter().copied()),
            )
        };
        let vouched = Some(spectrum.vouched_hz()).filter(|&hertz| hertz > 0.0);
        Panel::new("frequency (Hz)", format!("{target} per √Hz"))
            .log_y()
            .layer(curve(&spectrum.effect).colour(Colour::Green).label("the input's effect"))
            .layer(curve(&spectrum.residual).colour(Colour::Blue).label("residuals"))
            .layers(vouched.map(|hertz| Layer::vertical(hertz).dashed().label("vouched for")))
    };
    Section::new("The residuals' spectrum")
        .text(
            "The log vouches for the model where the input's effect is at least twice the residuals. \
             Residuals that rise with frequency are the sensor's noise. A peak is a vibration, and a \
             rise towards zero is a slow disturbance.",
        )
        .figure(&in_pairs(spectra.iter().zip(&fit.names().targets).map(panel)))
}
