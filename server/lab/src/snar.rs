//! A nucleophilic aromatic substitution, with the kinetics of Hone et al., React. Chem. Eng. 2, 103 (2017).

use atelier_api::{Conditions, Domain, Label, Parameter, Space};

/// In yield points. It is an assumption, not a measurement.
pub const NOISE_SD: f64 = 1.0;

pub const SOURCE: &str = "A kinetic model of an SNAr coupling (Hone et al., 2017). Its noise of 1 yield point, \
    and the time that each step takes, are assumptions.";

/// Name, unit, bounds and the step by which the devices set it.
const PARAMETERS: [(&str, &str, f64, f64, f64); 4] = [
    ("temperature", "°C", 30.0, 120.0, 1.0),
    ("amine", "equiv", 1.0, 5.0, 0.1),
    ("concentration", "M", 0.1, 0.5, 0.01),
    ("time", "min", 0.5, 2.0, 0.1),
];

/// The rate constant at 90 °C in 1/(M min), and the activation energy in kJ/mol, of: substrate to
/// product, substrate to isomer, product to bis adduct, and isomer to bis adduct.
const REACTIONS: [(f64, f64); 4] = [(34.74, 33.3), (1.62, 35.3), (0.519, 38.9), (0.978, 44.8)];

const GAS_CONSTANT_KJ: f64 = 8.314e-3;
const REFERENCE_K: f64 = 363.15;

pub fn space() -> Space {
    let parameter = |(name, unit, min, max, step): (&str, &str, f64, f64, f64)| Parameter {
        label: Label { name: name.into(), unit: Some(unit.into()) },
        domain: Domain::Range { min, max, step, whole: false },
    };
    Space { parameters: PARAMETERS.map(parameter).into(), constraints: vec![], rows: None }
}

/// What can be asked for, with its unit.
pub const MEASURES: [(&str, &str); 2] = [("yield", "%"), ("productivity", "mM/min")];

fn settings(conditions: &Conditions) -> Option<[f64; 4]> {
    let [celsius, equivalents, molar, minutes] = PARAMETERS.map(|(name, ..)| conditions.get(name)?.number());
    Some([celsius?, equivalents?, molar?, minutes?])
}

/// The product's yield in per cent, free of noise.
pub fn true_yield(conditions: &Conditions) -> Option<f64> {
    let [celsius, equivalents, molar, minutes] = settings(conditions)?;
    Some(react(minutes, equivalents, molar, celsius))
}

/// Each of `MEASURES`, from the yield that was read.
pub(crate) fn measures(conditions: &Conditions, percent: f64) -> Option<[f64; 2]> {
    let [_, _, molar, minutes] = settings(conditions)?;
    Some([percent, (percent * molar / minutes * 100.0).round() / 10.0])
}

/// Substrate, amine, product and isomer, in M.
type Mixture = [f64; 4];

fn react(minutes: f64, equivalents: f64, molar: f64, celsius: f64) -> f64 {
    let coldness = 1.0 / (celsius + 273.15) - 1.0 / REFERENCE_K;
    let k = REACTIONS.map(|(k90, energy)| k90 * (-energy / GAS_CONSTANT_KJ * coldness).exp());
    let rates = |[substrate, amine, product, isomer]: Mixture| {
        let [a, b, c, d] =
            [k[0] * substrate, k[1] * substrate, k[2] * product, k[3] * isomer].map(|r| r * amine);
        [-a - b, -a - b - c - d, a - c, b - d]
    };
    let mut mixture = [molar, molar * equivalents, 0.0, 0.0];
    // Classical Runge-Kutta, with steps well inside the fastest reaction's time scale.
    let steps = (4.0 * minutes * k[0] * (mixture[0] + mixture[1])).ceil().max(20.0);
    let step = minutes / steps;
    let moved = |from: Mixture, rate: Mixture, by: f64| std::array::from_fn(|i| from[i] + rate[i] * by);
    for _ in 0..steps as u32 {
        let r1 = rates(mixture);
        let r2 = rates(moved(mixture, r1, step / 2.0));
        let r3 = rates(moved(mixture, r2, step / 2.0));
        let r4 = rates(moved(mixture, r3, step));
        mixture = moved(mixture, std::array::from_fn(|i| r1[i] + 2.0 * (r2[i] + r3[i]) + r4[i]), step / 6.0);
    }
    100.0 * mixture[2] / molar
}

#[cfg(test)]
mod tests {
    #[test]
    fn yields_match_an_independent_integration() {
        let cases = [
            ((1.0, 2.0, 0.3, 75.0), 88.08),
            ((0.5, 1.0, 0.1, 30.0), 16.25),
            ((2.0, 5.0, 0.5, 120.0), 1.14),
            ((2.0, 1.5, 0.5, 50.0), 90.71),
        ];
        for ((minutes, equivalents, molar, celsius), expected) in cases {
            let found = super::react(minutes, equivalents, molar, celsius);
            assert!((found - expected).abs() < 0.01, "{found} for {expected}");
        }
    }
}
