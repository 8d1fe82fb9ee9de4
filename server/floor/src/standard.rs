//! The lab that every goal gets. Its times and limits are assumptions, not measurements of any instrument.

use atelier_api::{
    Ability, Area, Capability, DeviceKind, DeviceModel, Layout, Limit, Metres, Placement, ProcedureStep,
    Stock,
};

pub const STOCK: Stock = Stock { vials: 300, reagent_ml: 600.0 };

pub fn procedure() -> Vec<ProcedureStep> {
    Capability::DIRECT.map(ProcedureStep::plainly).into()
}

pub fn layout() -> Layout {
    let models = models();
    let place = |name: &str, kind, at, turn_deg, access: Option<Metres>| Placement {
        name: name.into(),
        model: models.iter().position(|model| model.kind == kind).unwrap_or_default(),
        at,
        turn_deg,
        access,
    };
    let devices = vec![
        place("Store", DeviceKind::Store, [0.5, 2.25], -90.0, Some([1.25, 2.25])),
        place("Dispenser", DeviceKind::Dispenser, [2.25, 0.5], 0.0, Some([2.25, 1.25])),
        place("Balance", DeviceKind::Balance, [4.25, 0.5], 0.0, Some([4.25, 1.25])),
        place("Reactor 1", DeviceKind::Reactor, [6.25, 0.5], 0.0, Some([6.25, 1.25])),
        place("Reactor 2", DeviceKind::Reactor, [8.25, 0.5], 0.0, Some([8.25, 1.25])),
        place("Detector A", DeviceKind::Detector, [0.5, 4.25], -90.0, Some([1.25, 4.25])),
        place("Detector B", DeviceKind::Detector, [0.5, 6.25], -90.0, Some([1.25, 6.25])),
        place("Robot 1", DeviceKind::Robot, [3.75, 6.75], 0.0, None),
        place("Robot 2", DeviceKind::Robot, [8.75, 4.25], 0.0, None),
    ];
    let area = |at, size| Area { at, size, turn_deg: 0.0 };
    Layout {
        revision: 1,
        size: [9.5, 7.5],
        models,
        devices,
        walls: vec![area([4.69, -0.06], [9.62, 0.12]), area([-0.06, 3.75], [0.12, 7.5])],
        zones: vec![area([5.0, 3.75], [2.0, 1.5])],
    }
}

fn models() -> Vec<DeviceModel> {
    let ability = |capability,
                   [seconds, seconds_per_vial]: [u32; 2],
                   readback: &str,
                   limits: &[(&str, f64, f64)]| Ability {
        capability,
        seconds,
        seconds_per_vial,
        limits: limits.iter().map(|&(input, min, max)| Limit { input: input.into(), min, max }).collect(),
        readback: readback.into(),
        tolerance: 0.05,
    };
    let bench = |kind, safe_state: &str, offers| DeviceModel {
        kind,
        version: 1,
        size: [1.5, 1.0],
        speed_m_s: None,
        safe_state: safe_state.into(),
        offers,
    };
    let store = [Capability::Issue, Capability::Shelve]
        .map(|what| ability(what, [10, 0], "the shelf's barcode reader", &[]));
    let dispense = ability(Capability::Dispense, [15, 15], "the balance", &[("ml", 0.1, 5.0)]);
    let weigh = ability(Capability::Weigh, [10, 8], "its check weight", &[]);
    let heating = [("celsius", 20.0, 150.0), ("minutes", 0.1, 2_880.0)];
    let react = ability(Capability::React, [120, 0], "a probe in each well", &heating);
    let measure = ability(Capability::Measure, [20, 45], "the internal standard's peak", &[]);
    let carry = ability(Capability::Carry, [10, 0], "the bench's barcode reader", &[]);
    vec![
        bench(DeviceKind::Store, "shutter closed", store.into()),
        bench(DeviceKind::Dispenser, "valves closed", vec![dispense]),
        bench(DeviceKind::Balance, "pan locked", vec![weigh]),
        bench(DeviceKind::Reactor, "heaters off", vec![react]),
        bench(DeviceKind::Detector, "pump off", vec![measure]),
        DeviceModel {
            size: [0.46, 0.46],
            speed_m_s: Some(0.2),
            ..bench(DeviceKind::Robot, "brakes on", vec![carry])
        },
    ]
}
