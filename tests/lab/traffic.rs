use std::f64::consts::SQRT_2;

use atelier_api::{LabTime, Waypoint};
use atelier_floor::traffic::{Cell, Delivery, Grid, Path, Robot, Traffic};

use crate::support::{auditor::closest, warehouse::Warehouse};

#[test]
fn a_lone_robot_takes_a_shortest_path_and_cuts_no_corner() {
    let map = Warehouse::new(&["....#.", ".##.#.", "....##"]);
    assert_eq!(map.length(Cell(0, 0), Cell(3, 2)), Some(5.0));
    assert_eq!(map.length(Cell(0, 0), Cell(5, 0)), None);
    let open = Warehouse::new(&["....."; 3]).length(Cell(0, 0), Cell(4, 2)).unwrap();
    assert!((open - 2.0 - 2.0 * SQRT_2).abs() < 1e-9);
}

#[test]
fn a_crowd_in_single_file_aisles_never_collides_or_deadlocks() {
    let rows = ["...............", "...####.####.#."].repeat(8);
    (0..4).for_each(|seed| _ = Warehouse::new(&rows).deliver(8, 120, seed));
}

#[test]
fn the_auditor_sees_two_robots_swap_places() {
    let go = |from, to| [Waypoint([from, 0.0], LabTime(0)), Waypoint([to, 0.0], LabTime(10))];
    assert!(closest(&go(0.0, 1.0), &go(1.0, 0.0), 0, 10) < 1e-9);
}

#[test]
fn a_rack_changes_robot_only_for_a_real_gain() {
    let grid = Grid::new(Cell(20, 3), |_| true, 2_000);
    let chosen = |from_x, last_carrier| {
        let robots = [Cell(0, 0), Cell(19, 0)].map(|dock| Robot { dock, path: Path::at(dock, LabTime(0)) });
        let delivery =
            Delivery { from: Some(Cell(from_x, 2)), to: Cell(10, 1), handling_ms: 0, loading_ms: 0 };
        Traffic::new(&grid, &robots, &[], LabTime(0))
            .cheapest((0..2).map(|robot| (robot, delivery)), last_carrier)
            .unwrap()
            .0
    };
    assert_eq!([chosen(9, None), chosen(9, Some(1)), chosen(4, Some(1))], [0, 1, 0]);
}
