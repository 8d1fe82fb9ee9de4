//! A layout that passes the checks can run a campaign, with repairs if it has faults, and survives its file.

use atelier::intake;
use atelier_api::{AccessPoint, Area, DeviceId, Fault, Layout, Metres, Phase, Piece, Placement};
use atelier_floor::{standard, survey};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::lab::Bench;

pub fn repair(layout: &mut Layout, piece: Piece, to: Metres) {
    match piece {
        Piece::Device(device) => layout.devices[device.index()].at = to,
        Piece::Access(device, robot) => {
            let (from, offset) = (
                layout.access(device, robot).unwrap().offset,
                layout.footprint(device).local_from_floor(to.into()),
            );
            let points = layout.devices[device.index()].access.iter_mut();
            points.filter(|point| point.offset == from).for_each(|point| point.offset = offset.into());
        }
        Piece::Wall(index) => layout.walls[index].at = to,
        Piece::Zone(index) => layout.zones[index].at = to,
        Piece::Occupied(index) => layout.occupied[index].at = to,
    }
}

/// Everything is thrown down at any angle, with points and uses left out at random. Then it takes the suggested repairs.
fn generate(seed: u64) -> Layout {
    let dice = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut layout = Layout {
        revision: 0,
        size: [0; 2].map(|_| dice.random_range(7.0..14.0)),
        devices: vec![],
        ..standard::layout()
    };
    let size = layout.size;
    let somewhere = |dice: &mut ChaCha8Rng| size.map(|side| dice.random_range(0.5..side - 0.5));
    let turn = |dice: &mut ChaCha8Rng| {
        if dice.random() { 90.0 * dice.random_range(-1..3) as f32 } else { dice.random_range(-180.0..180.0) }
    };
    let robots = dice.random_range(1..=4);
    let extras = [("Store 2", 0), ("Balance 2", 2), ("Reactor 2", 3), ("Reactor 3", 4)]
        .into_iter()
        .filter(|_| dice.random_bool(0.3));
    let equipment = [
        ("Store", 0),
        ("Dispenser", 1),
        ("Balance", 2),
        ("Reactor", 3),
        ("Detector B", 5),
        ("Detector A", 5),
    ];
    let equipment: Vec<_> = equipment.into_iter().chain(extras).collect();
    layout.models[6].reach_m = Some(dice.random_range(0.6..1.5));
    for number in 0..robots {
        layout.devices.push(Placement {
            name: format!("Robot {number}"),
            model: 6,
            at: somewhere(dice),
            turn_deg: 0.0,
            served: false,
            access: vec![],
        });
    }
    for (name, model) in equipment {
        let point = |robot| {
            let [kept, delivery, operation, pickup] =
                [0; 4].map(|_| dice.random_bool(1.0 - 0.05 * robots as f64));
            let offset = [dice.random_range(-1.0..1.0), dice.random_range(0.7..1.0)];
            kept.then_some(AccessPoint { robot: DeviceId::after(robot), offset, delivery, operation, pickup })
        };
        let access = (0..robots).filter_map(point).collect();
        layout.devices.push(Placement {
            name: name.into(),
            model,
            at: somewhere(dice),
            turn_deg: turn(dice),
            served: dice.random_bool(0.98),
            access,
        });
    }
    for (areas, most) in
        [(&mut layout.walls, [6.0, 0.15]), (&mut layout.zones, [2.0; 2]), (&mut layout.occupied, [1.5; 2])]
    {
        let count = dice.random_range(0..4);
        *areas = (0..count)
            .map(|_| Area {
                at: somewhere(dice),
                size: most.map(|most| dice.random_range(0.05..most)),
                turn_deg: turn(dice),
            })
            .collect();
    }
    for _ in 0..40 {
        let Some((piece, to)) =
            survey::blockers(&layout).into_iter().find_map(|blocker| blocker.piece.zip(blocker.repair))
        else {
            break;
        };
        repair(&mut layout, piece, to);
    }
    layout
}

#[test]
fn every_generated_layout_that_passes_the_checks_completes_an_audited_campaign() {
    let cases: u64 = std::env::var("PROPTEST_CASES").map_or(200, |cases| cases.parse().unwrap());
    let mut passed = 0;
    for (seed, layout) in (0..cases).map(|seed| (seed, generate(seed))) {
        let text = intake::write_layout(&layout);
        assert_eq!(intake::read_layout("floor.toml", &text, &standard::layout()).unwrap().layout, layout);
        let faults = if seed % 2 == 0 { &[][..] } else { &Fault::ON_THE_FLOOR };
        let lab = json!({"model": "snar", "layout": "floor.toml", "layout_text": text, "faults": faults, "fault_rate": 6});
        let goal =
            json!({"title": "Lab", "seed": seed, "budget": {"experiments": 12, "batch": 8}, "lab": lab});
        let founding = intake::found(&serde_json::from_value(goal.clone()).unwrap());
        assert_eq!(founding.is_ok(), survey::blockers(&layout).is_empty());
        if founding.is_err() {
            continue;
        }
        let mut bench = Bench::new(goal);
        assert!(!faults.is_empty() || bench.settle().goal.phase == Phase::Completed, "seed {seed}");
        bench.see_through();
        passed += 1;
    }
    println!("{passed} of {cases} passed the checks");
    assert!(
        (cases / 5..cases * 4 / 5).contains(&passed),
        "{passed} of {cases} passed, so one side is hardly tried"
    );
}
