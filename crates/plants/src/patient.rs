//! A person with type 1 diabetes. For research only: never use it to dose anyone.
//!
//! The equations are those of the UVA/Padova simulator of 2008, and the parameters are those of
//! `adult#001`, both as given in `simglucose` 0.2.11 (Jinyu Xie, MIT licence). The constants keep
//! its names.

const BW: f64 = 102.32;
const VG: f64 = 1.9152;
const VI: f64 = 0.054906;
const IB: f64 = 100.25;
const U2SS: f64 = 1.2386244136;

// The gut.
const KMAX: f64 = 0.046122;
const KMIN: f64 = 0.0037927;
const KABS: f64 = 0.08906;
const B: f64 = 0.70391;
const D: f64 = 0.21057;
const F: f64 = 0.9;

// Glucose.
const KP1: f64 = 4.73140582528;
const KP2: f64 = 0.00469;
const KP3: f64 = 0.01208;
const FSNC: f64 = 1.0;
const KE1: f64 = 0.0005;
const KE2: f64 = 339.0;
const K1: f64 = 0.058138;
const K2: f64 = 0.087114;
const VM0: f64 = 3.2667306607;
const VMX: f64 = 0.031319;
const KM0: f64 = 253.52;
const KSC: f64 = 0.0766;

// Insulin.
const M1: f64 = 0.15446;
const M2: f64 = 0.225027424083;
const M30: f64 = 0.23169;
const M4: f64 = 0.090010969633;
const KA1: f64 = 0.0019;
const KA2: f64 = 0.0078;
const KD: f64 = 0.0152;
const KI: f64 = 0.0046374;
const P2U: f64 = 0.027802;

const FASTING: [f64; 13] = [
    0.0,
    0.0,
    0.0,
    265.370112,
    162.457097269,
    5.5043265,
    0.0,
    100.25,
    100.25,
    3.20762505142,
    72.4341762342,
    141.153779328,
    265.370112,
];
/// Grams a minute.
const EATING_RATE: f64 = 5.0;

/// A simulated adult with type 1 diabetes, for research only. The default is fasting on
/// [`Patient::BASAL`].
///
/// The model is the UVA/Padova simulator of 2008, with the parameters of `adult#001` from
/// `simglucose` (Jinyu Xie, MIT licence).
#[derive(Clone, Debug, PartialEq)]
pub struct Patient {
    compartments: [f64; 13],
    /// Grams that are served and not yet eaten.
    plate: f64,
    eating: bool,
    /// The stomach's contents when the last meal began, plus what was eaten of it, in mg.
    meal: f64,
}

impl Default for Patient {
    fn default() -> Self {
        Self { compartments: FASTING, plate: 0.0, eating: false, meal: 0.0 }
    }
}

impl Patient {
    /// The insulin that holds the fasting glucose, in U/min.
    pub const BASAL: f64 = U2SS * BW / 6000.0;

    /// Serves `grams` of carbohydrate, which are eaten at 5 g a minute.
    pub fn serve(&mut self, grams: f64) {
        self.plate += grams.max(0.0);
    }

    /// Advances one minute by the classical Runge–Kutta method, under `insulin` in U/min.
    pub fn step(&mut self, insulin: f64) {
        let (x, bite) = (self.compartments, self.plate.min(EATING_RATE));
        if bite > 0.0 && !self.eating {
            self.meal = x[0] + x[1];
        }
        (self.plate, self.eating) = (self.plate - bite, bite > 0.0);
        self.meal += 1000.0 * bite;

        let rates_after = |time: f64, slope: [f64; 13]| {
            let x = std::array::from_fn(|i| x[i] + time * slope[i]);
            rates(x, self.meal, 1000.0 * bite, insulin.max(0.0) * 6000.0 / BW)
        };
        let k1 = rates_after(0.0, [0.0; 13]);
        let k2 = rates_after(0.5, k1);
        let k3 = rates_after(0.5, k2);
        let k4 = rates_after(1.0, k3);
        self.compartments =
            std::array::from_fn(|i| x[i] + (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]) / 6.0);
    }

    /// What a noiseless sensor under the skin reads, in mg/dL.
    pub fn glucose(&self) -> f64 {
        self.compartments[12] / VG
    }

    /// In order: solids and liquids in the stomach; the gut; glucose in plasma and in tissue;
    /// plasma insulin; insulin's action on uptake, and two stages of its action on the liver;
    /// insulin in the liver, and in two depots under the skin; and glucose under the skin.
    pub fn compartments(&self) -> [f64; 13] {
        self.compartments
    }
}

fn rates(x: [f64; 13], meal: f64, eaten: f64, infused: f64) -> [f64; 13] {
    let [
        solid,
        liquid,
        gut,
        plasma,
        tissue,
        insulin,
        uptake,
        early,
        late,
        liver,
        depot,
        ready,
        skin,
    ] = x;
    let emptying = if meal > 0.0 {
        let left = (solid + liquid) / meal;
        let dip = (2.5 * (left - B) / (1.0 - B)).tanh() - (2.5 * (left - D) / D).tanh();
        KMIN + (KMAX - KMIN) / 2.0 * (dip + 2.0)
    } else {
        KMAX
    };
    let produced = (KP1 - KP2 * plasma - KP3 * late).max(0.0);
    let excreted = KE1 * (plasma - KE2).max(0.0);
    let exchanged = K1 * plasma - K2 * tissue;
    let plasma_rate = produced + F * KABS * gut / BW - FSNC - excreted - exchanged;
    [
        eaten - KMAX * solid,
        KMAX * solid - emptying * liquid,
        emptying * liquid - KABS * gut,
        if plasma >= 0.0 { plasma_rate } else { 0.0 },
        exchanged - (VM0 + VMX * uptake) * tissue / (KM0 + tissue),
        M1 * liver + KA1 * depot + KA2 * ready - (M2 + M4) * insulin,
        P2U * (insulin / VI - IB - uptake),
        KI * (insulin / VI - early),
        KI * (early - late),
        M2 * insulin - (M1 + M30) * liver,
        infused - (KA1 + KD) * depot,
        KD * depot - KA2 * ready,
        KSC * (plasma - skin),
    ]
}
