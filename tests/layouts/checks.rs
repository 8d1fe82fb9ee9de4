//! Each blocker, on the standard floor with one thing changed.

use atelier_api::{Area, Capability, DeviceId, Layout, LayoutCheck, LayoutCheck::*, Piece, TrialPlan};
use atelier_floor::{standard, survey};

const STORE: usize = 0;
const BALANCE: usize = 2;
const REACTOR_2: usize = 4;
const DETECTOR_B: usize = 6;
const ROBOT_1: usize = 7;
const ROBOT_2: usize = 8;

fn area(at: [f32; 2], size: [f32; 2]) -> Area {
    Area { at, size, turn_deg: 0.0 }
}

fn changed(change: impl FnOnce(&mut Layout)) -> Layout {
    let mut layout = standard::layout();
    change(&mut layout);
    survey::well_formed(&layout).unwrap();
    layout
}

#[test]
fn each_blocker_names_its_cause_and_its_repair_clears_it() {
    type Case = (fn(&mut Layout), LayoutCheck, &'static str);
    let cases: [Case; 17] = [
        (|it| it.devices[REACTOR_2].at[0] = 9.25, Bounds, "Reactor 2 goes beyond the floor."),
        (|it| it.zones[0].at[1] = 7.25, Bounds, "Keep-out zone 1 goes beyond the floor."),
        (
            |it| it.occupied.push(area([8.25, 0.5], [0.5, 0.5])),
            Collision,
            "Reactor 2 overlaps Occupied area 1.",
        ),
        (
            |it| it.occupied.push(area([9.25, 1.25], [0.3, 0.3])),
            Clearance,
            "Occupied area 1 is inside Reactor 2's safety envelope.",
        ),
        (
            |it| it.devices[ROBOT_1].at = [5.25, 3.75],
            Start,
            "Robot 1's starting place is too close to Keep-out zone 1.",
        ),
        (|it| it.devices[ROBOT_1].at = [8.75, 4.25], Start, "Robot 1's starting place is also Robot 2's."),
        (
            |it| it.devices[ROBOT_1].at = [7.25, 1.25],
            Start,
            "Robot 1's starting place is inside Reactor 1's safety envelope.",
        ),
        (
            |it| it.devices[BALANCE].access[0].offset[1] = 1.75,
            Access,
            "Robot 1 would stop 1.25 m from Balance, and its reach is 0.6 m.",
        ),
        (
            |it| it.zones.push(area([4.25, 1.25], [0.2, 0.2])),
            Access,
            "An access point of Balance is too close to Keep-out zone 2.",
        ),
        (
            |it| it.walls.push(area([4.75, 2.5], [9.5, 0.05])),
            Reachability,
            "Robot 1 and Robot 2 have no way to Dispenser.",
        ),
        (
            |it| it.devices[STORE].access.iter_mut().for_each(|point| point.pickup = false),
            Reachability,
            "No robot can take a rack from Store to a dispenser.",
        ),
        (|it| it.devices[BALANCE].access.clear(), Reachability, "No robot can bring a rack to Balance."),
        (|it| it.devices[BALANCE].served = false, Equipment, "No balance has robot service."),
        (
            |it| it.devices[DETECTOR_B].name = "HPLC".into(),
            Equipment,
            "No detector with robot service is called Detector B.",
        ),
        (
            |it| it.models[1].offers[0].limits[0].max = 1.0,
            Equipment,
            "Dispenser's limits do not allow the standard 2 ml.",
        ),
        (
            |it| {
                it.devices[REACTOR_2].model = 4;
                it.devices[REACTOR_2].access.iter_mut().for_each(|point| point.operation = false)
            },
            Reachability,
            "No robot can bring a rack to Reactor 2.",
        ),
        (
            |it| {
                it.models[6].reach_m = Some(2.0);
                it.devices[REACTOR_2].access[0].offset[1] = 1.75;
                it.walls.push(area([8.25, 1.75], [1.0, 0.1]))
            },
            Access,
            "Wall 3 is between Reactor 2 and its access point.",
        ),
    ];
    assert_eq!(survey::blockers(&standard::layout()), []);
    let mut repaired = 0;
    for (change, check, cause) in cases {
        let mut layout = changed(change);
        let blockers = survey::blockers(&layout);
        let blocker =
            blockers.iter().find(|it| it.cause == cause).unwrap_or_else(|| panic!("{cause} {blockers:#?}"));
        assert_eq!(blocker.check, check);
        if let Some((piece, to)) = blocker.piece.zip(blocker.repair) {
            super::generated::repair(&mut layout, piece, to);
            assert!(survey::blockers(&layout).iter().all(|left| left.piece != Some(piece)), "{cause}");
            repaired += 1;
        }
    }
    assert!(repaired >= 9, "{repaired}");
}

#[test]
fn a_robot_that_starts_in_a_doorway_closes_it_to_the_other() {
    let blockers = survey::blockers(&changed(|it| {
        it.walls.extend([area([8.75, 2.25], [1.5, 0.1]), area([7.25, 1.95], [0.1, 0.8])]);
        it.zones.push(area([7.25, 0.75], [0.4, 1.5]));
        it.devices[ROBOT_2].at = [7.75, 2.25];
    }));
    assert_eq!(blockers.len(), 1, "{blockers:#?}");
    assert_eq!(blockers[0].piece, Some(Piece::Access(DeviceId::after(REACTOR_2), DeviceId::after(ROBOT_1))));
    assert!(blockers[0].remedy.contains("Another robot's starting place"));
}

#[test]
fn what_a_floor_delivers_follows_from_its_robots_their_points_and_its_equipment() {
    let seconds = |change: fn(&mut Layout)| {
        let layout = changed(change);
        assert_eq!(survey::blockers(&layout), []);
        survey::forecast(layout.into(), TrialPlan::default()).duration_s
    };
    let usual = seconds(|_| ());
    let one_robot = seconds(|it| it.devices.iter_mut().for_each(|device| device.access.truncate(1)));
    let unserved = seconds(|it| {
        it.devices[REACTOR_2].served = false;
        it.models[3].offers[0].seconds = 1_200
    });
    assert!(one_robot > usual && unserved > seconds(|it| it.models[3].offers[0].seconds = 1_200) * 3 / 2);
    assert!(seconds(|it| it.models[3].loading_seconds = Some(200)) > usual + 200);
}

#[test]
fn two_that_overlap_are_one_blocker() {
    let blockers = survey::blockers(&changed(|it| it.devices[BALANCE].at[0] = 6.0));
    assert_eq!(blockers.iter().map(|it| &it.cause[..]).collect::<Vec<_>>(), ["Balance overlaps Reactor 1."]);
}

#[test]
fn steps_that_need_a_leg_which_no_robot_has_are_told_which() {
    let layout = changed(|it| {
        it.devices[STORE].access[1].pickup = false;
        it.devices[DETECTOR_B].access[0].delivery = false;
    });
    assert_eq!(survey::blockers(&layout), []);
    assert_eq!(survey::missing_leg(&layout, &Capability::DIRECT, None), None);
    assert_eq!(
        survey::missing_leg(&layout, &[Capability::Measure], Some(DeviceId::after(DETECTOR_B))).unwrap(),
        "No robot can take a rack from Store to Detector B."
    );
}
