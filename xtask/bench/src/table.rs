//! Rows of results, with their answers checked, as Markdown.

use anyhow::{Result, ensure};

use crate::timing::Timed;

/// How far answers may differ, as a share of the largest.
const TOLERANCE: f64 = 1e-6;
/// How far our log likelihood may fall below a peer's.
const LIKELIHOOD_TOLERANCE: f64 = 1e-3;

/// One piece of work, by rhogap and by its peers.
pub struct Row {
    work: String,
    ours: Timed,
    peers: Vec<(&'static str, f64)>,
    goal: Option<f64>,
    /// The largest difference between answers.
    difference: Option<f64>,
    /// By how much our log likelihood is above the best of the peers'.
    lead: Option<f64>,
}

impl Row {
    pub fn new(work: impl Into<String>, ours: Timed) -> Self {
        let work = work.into();
        Self { work, ours, peers: Vec::new(), goal: None, difference: None, lead: None }
    }

    /// How many times faster than the fastest peer rhogap means to be.
    pub fn goal(self, ratio: f64) -> Self {
        Self { goal: Some(ratio), ..self }
    }

    /// A peer that must give our answer.
    pub fn peer(self, name: &'static str, theirs: Timed) -> Result<Self> {
        let ours = self.ours.answer.clone();
        self.peer_on_other_model(name, theirs, &ours)
    }

    /// A peer that can't express the model that we were timed on. `ours` is our answer on its model.
    pub fn peer_on_other_model(
        mut self,
        name: &'static str,
        theirs: Timed,
        ours: &[f64],
    ) -> Result<Self> {
        let difference = difference(ours, &theirs.answer);
        ensure!(difference <= TOLERANCE, "{}: {name} differs by {difference:.1e}", self.work);
        self.difference = Some(self.difference.map_or(difference, |d| d.max(difference)));
        Ok(self.yardstick(name, theirs.seconds))
    }

    /// A peer whose answer is a log likelihood, which ours must reach.
    pub fn peer_fit(mut self, name: &'static str, theirs: Timed) -> Result<Self> {
        let lead = self.ours.answer[0] - theirs.answer[0];
        ensure!(lead >= -LIKELIHOOD_TOLERANCE, "{}: {name} fits better by {}", self.work, -lead);
        self.lead = Some(self.lead.map_or(lead, |other| other.min(lead)));
        Ok(self.yardstick(name, theirs.seconds))
    }

    /// A time to compare with, that has no answer.
    pub fn yardstick(mut self, name: &'static str, seconds: f64) -> Self {
        self.peers.push((name, seconds));
        self.peers.sort_by(|a, b| a.1.total_cmp(&b.1));
        self
    }

    /// The time of rhogap, or of one of the peers.
    pub fn seconds(&self, name: &str) -> Option<f64> {
        let ours = [("rhogap", self.ours.seconds)];
        ours.iter().chain(&self.peers).find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// Our time, and the ratio to the fastest peer's, in bold if that peer wins.
    pub fn brief(&self) -> String {
        let ours = duration(self.ours.seconds);
        match self.peers.first().map(|(name, seconds)| (name, seconds / self.ours.seconds)) {
            Some((name, ratio)) if ratio < 1.0 => format!("{ours}, **{} {name}**", times(ratio)),
            Some((name, ratio)) => format!("{ours}, {} {name}", times(ratio)),
            None => ours,
        }
    }

    fn cells(&self) -> [String; 6] {
        let peers = self.peers.iter().map(|(name, time)| format!("{name} {}", duration(*time)));
        let ratio = self.peers.first().map(|fastest| fastest.1 / self.ours.seconds);
        let goal = ratio.zip(self.goal).map(|(ratio, goal)| verdict(&times(goal), ratio >= goal));
        let difference = self.difference.map(|difference| match difference {
            0.0 => "equal".into(),
            _ => format!("within {difference:.0e}"),
        });
        let lead = self.lead.map(|lead| match lead.abs() <= LIKELIHOOD_TOLERANCE {
            true => "same likelihood".into(),
            false => format!("log likelihood {lead:.3} higher"),
        });
        [
            self.work.clone(),
            duration(self.ours.seconds),
            peers.collect::<Vec<_>>().join(", "),
            ratio.map(times).unwrap_or_default(),
            goal.unwrap_or_default(),
            difference.or(lead).unwrap_or_default(),
        ]
    }
}

/// The largest difference over the largest finite value. A NaN or a missing value makes it infinite.
fn difference(ours: &[f64], theirs: &[f64]) -> f64 {
    let gaps = || ours.iter().zip(theirs).filter(|(a, b)| a != b).map(|(a, b)| (a - b).abs());
    if ours.is_empty() || ours.len() != theirs.len() || gaps().any(f64::is_nan) {
        return f64::INFINITY;
    }
    let sizes = ours.iter().map(|value| value.abs()).filter(|size| size.is_finite());
    gaps().fold(0.0, f64::max) / sizes.fold(f64::MIN_POSITIVE, f64::max)
}

pub fn comparison(rows: &[Row]) -> String {
    markdown(["Work", "rhogap", "Peers", "Ratio", "Goal", "Answers"], rows.iter().map(Row::cells))
}

pub fn markdown<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let lines = [header.join(" | "), ["---"; N].join(" | ")].into_iter();
    let lines = lines.chain(rows.into_iter().map(|cells| cells.join(" | ")));
    lines.map(|line| format!("| {line} |")).collect::<Vec<_>>().join("\n")
}

pub fn verdict(goal: &str, met: bool) -> String {
    if met { format!("{goal}: met") } else { format!("{goal}: **missed**") }
}

pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", rounded(seconds / size))
}

pub fn times(ratio: f64) -> String {
    format!("{}×", rounded(ratio))
}

/// To two significant figures, or to a whole number.
fn rounded(value: f64) -> String {
    let decimals = (1.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}
