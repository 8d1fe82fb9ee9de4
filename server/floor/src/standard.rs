//! The lab that a workspace starts with. Its times and limits are assumptions, not measurements of any instrument.

use atelier_api::{
    Ability, AccessPoint, Area, Capability, DeviceId, DeviceKind, DeviceModel, Layout, Limit, Placement,
    ProcedureStep, Stock,
};

/// For a step that does not say.
pub const DISPENSE_ML: f64 = 2.0;
pub const REACT_MINUTES: f64 = 3.0;

pub const STOCK: Stock = Stock { vials: 300, reagent_ml: 600.0 };

pub fn procedure() -> Vec<ProcedureStep> {
    Capability::DIRECT.map(ProcedureStep::plainly).into()
}

pub fn layout() -> Layout {
    let models = models();
    let point = |robot| AccessPoint {
        robot: DeviceId(robot),
        offset: [0.0, 0.75],
        delivery: true,
        operation: true,
        pickup: true,
    };
    let place = |name: &str, kind, at, turn_deg| Placement {
        name: name.into(),
        model: models.iter().position(|model| model.kind == kind).unwrap_or_default(),
        at,
        turn_deg,
        served: kind != DeviceKind::Robot,
        access: if kind == DeviceKind::Robot { vec![] } else { vec![point(8), point(9)] },
    };
    let devices = vec![
        place("Store", DeviceKind::Store, [0.5, 2.25], -90.0),
        place("Dispenser", DeviceKind::Dispenser, [2.25, 0.5], 0.0),
        place("Balance", DeviceKind::Balance, [4.25, 0.5], 0.0),
        place("Reactor 1", DeviceKind::Reactor, [6.25, 0.5], 0.0),
        place("Reactor 2", DeviceKind::Reactor, [8.25, 0.5], 0.0),
        place("Detector A", DeviceKind::Detector, [0.5, 4.25], -90.0),
        place("Detector B", DeviceKind::Detector, [0.5, 6.25], -90.0),
        place("Robot 1", DeviceKind::Robot, [3.75, 6.75], 0.0),
        place("Robot 2", DeviceKind::Robot, [8.75, 4.25], 0.0),
    ];
    let area = |at, size| Area { at, size, turn_deg: 0.0 };
    Layout {
        revision: 1,
        size: [9.5, 7.5],
        models,
        devices,
        walls: vec![
            area([4.69, -0.06], [9.62, 0.12]),
            Area { turn_deg: 90.0, ..area([-0.06, 3.75], [7.5, 0.12]) },
        ],
        zones: vec![area([5.0, 3.75], [2.0, 1.5])],
        occupied: vec![],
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
        name: format!("{kind:?}"),
        kind,
        version: 1,
        size: [1.5, 1.0],
        clearance_m: if kind == DeviceKind::Reactor { 0.5 } else { 0.25 },
        speed_m_s: None,
        reach_m: None,
        served_by: vec![],
        loading_seconds: None,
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
        bench(DeviceKind::Reactor, "heaters off", vec![react.clone()]),
        DeviceModel {
            name: "Hand-loaded reactor".into(),
            size: [1.0, 0.75],
            clearance_m: 0.25,
            loading_seconds: Some(40),
            ..bench(DeviceKind::Reactor, "heaters off", vec![react])
        },
        bench(DeviceKind::Detector, "pump off", vec![measure]),
        DeviceModel {
            size: [0.46, 0.46],
            clearance_m: 0.0,
            speed_m_s: Some(0.2),
            reach_m: Some(0.6),
            ..bench(DeviceKind::Robot, "brakes on", vec![carry])
        },
    ]
}
