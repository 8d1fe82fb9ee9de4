//! Checking and comparing layouts of many objects.

use atelier_api::{AccessPoint, Area, DeviceId, Layout, Placement};
use atelier_floor::{standard, survey};
use serde_json::json;

use crate::{Timings, report, support::Scratch};

/// Rows of benches with a piece of furniture or a wall beside each, and a point on every bench for every robot.
fn hall(objects: usize, robots: usize) -> Layout {
    let benches = (objects - robots) / 2;
    let columns = (benches as f32).sqrt().ceil() as usize;
    let size = [3.5 * columns as f32 + 1.0, 3.0 * benches.div_ceil(columns) as f32 + 2.0];
    let mut layout = Layout { size, devices: vec![], walls: vec![], zones: vec![], ..standard::layout() };
    let device = |name, model, at, access: Vec<_>| Placement {
        name,
        model,
        at,
        turn_deg: 0.0,
        served: !access.is_empty(),
        access,
    };
    layout.devices.extend(
        (0..robots)
            .map(|robot| device(format!("Robot {robot}"), 6, [0.25 + robot as f32, size[1] - 0.25], vec![])),
    );
    let point = |robot| AccessPoint {
        robot: DeviceId::after(robot),
        offset: [robot as f32 / 100.0, 0.75],
        delivery: true,
        operation: true,
        pickup: true,
    };
    for bench in 0..benches {
        let at = [1.75 + 3.5 * (bench % columns) as f32, 0.5 + 3.0 * (bench / columns) as f32];
        let (name, model) = ["Detector A", "Detector B"]
            .get(bench)
            .map_or((format!("Bench {bench}"), bench % 4), |name| (name.to_string(), 5));
        layout.devices.push(device(name, model, at, (0..robots).map(point).collect()));
        let beside = Area { at: [at[0] + 1.75, at[1]], size: [0.8, 0.2], turn_deg: 60.0 };
        if bench % 2 == 0 { &mut layout.walls } else { &mut layout.occupied }.push(beside);
    }
    layout
}

pub async fn checks() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let mut follows = 0;
    for (objects, robots) in [(20, 2), (200, 10), (500, 20)] {
        let clear = hall(objects, robots);
        let (mut cut_off, mut heaped) = (clear.clone(), clear.clone());
        cut_off.walls[0] = Area {
            at: [clear.size[0] / 2.0, clear.size[1] - 1.25],
            size: [clear.size[0], 0.1],
            turn_deg: 0.0,
        };
        let mut divided = clear.clone();
        divided.walls[0] = Area {
            at: [clear.size[0] / 2.0, 2.25 + 3.0 * (clear.size[1] / 6.0).floor()],
            ..cut_off.walls[0]
        };
        heaped.devices.iter_mut().skip(robots).for_each(|device| device.at = device.at.map(|at| at / 3.0));
        assert_eq!(survey::blockers(&clear), []);
        for (state, mut layout) in
            [("all cut off", cut_off), ("half cut off", divided), ("heaped up", heaped), ("clear", clear)]
        {
            let what = format!(
                "{} objects, {state} ({} blockers)",
                layout.pieces().count(),
                survey::blockers(&layout).len()
            );
            Timings::of(50, |_| drop(survey::blockers(&layout))).report(&format!("checking {what}"));
            let save = async |turn: usize| {
                layout.occupied[0].turn_deg = 60.0 + turn as f32 / 10.0;
                let saved = server
                    .owner
                    .post("/api/layouts/draft", json!({"follows": follows, "layout": layout}))
                    .await
                    .ok();
                follows = saved["save"].as_u64().unwrap();
            };
            Timings::of_async(30, save).await.report("  saved durably and checked, over HTTP");
        }
        let compare = async |_| drop(server.owner.post("/api/layouts/comparisons", json!({})).await.ok());
        Timings::of_async(10, compare).await.report("  compared over HTTP, with 24 samples");
        let file = scratch.prints(&["layout", "export"]);
        scratch.write("hall.toml", &file);
        Timings::of(10, |_| drop(scratch.prints(&["layout", "check", "hall.toml"])))
            .report("  its file checked by the CLI");
        report("  its file", format!("{} kB", file.len() / 1_000));
    }
}
