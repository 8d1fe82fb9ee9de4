//! The floor's rows as the scene's shapes.

use atelier_api::{
    Activity, Area, Contents, DeviceId, DeviceKind, FloorRow, Layout, RackId, RowKey, VialRow,
};
use atelier_scene::{
    Light,
    lab::{Bench, Lab, Machine, Patch, Rack, Rover, Thing},
};

pub fn lab(layout: &Layout, floor: &FloorRow, doubted: &[DeviceId], selected: Option<RowKey>) -> Lab {
    let mut lab = at_rest(layout);
    let light = |id: u32| match floor.devices[DeviceId(id).index()].activity {
        Activity::Working => Light::On,
        Activity::Failed => Light::Fault,
        _ if doubted.contains(&DeviceId(id)) => Light::Fault,
        Activity::Waiting => Light::Standby,
        Activity::Idle => Light::Off,
    };
    lab.benches.iter_mut().for_each(|bench| bench.light = light(bench.id));
    for rover in &mut lab.rovers {
        let device = &floor.devices[DeviceId(rover.id).index()];
        rover.path = device.path.iter().map(|point| (point.0.into(), point.1.0)).collect();
        (rover.errand_until, rover.light) =
            (device.operation.map_or(0, |operation| operation.ends.0), light(rover.id));
    }
    let racks = floor.racks.iter().map(|rack| Rack {
        id: rack.id.0,
        on: rack.place.0,
        pickup: rack.pickup.map(|(robot, from)| (robot.0, from.0)),
        vials: rack.vials.iter().map(fill).collect(),
    });
    Lab {
        racks: racks.collect(),
        obstacles: floor.obstacles.iter().map(|&at| at.into()).collect(),
        selected: match selected {
            Some(RowKey::Device(id)) => Some(Thing::Device(id.0)),
            Some(RowKey::Rack(id)) => Some(Thing::Rack(id.0)),
            _ => None,
        },
        ..lab
    }
}

/// With nothing running, and each robot at its starting place.
pub fn at_rest(layout: &Layout) -> Lab {
    let patches = |areas: &[Area]| areas.iter().map(patch).collect();
    let mut lab = Lab {
        size: layout.size.into(),
        walls: patches(&layout.walls),
        zones: patches(&layout.zones),
        furniture: patches(&layout.occupied),
        ..Lab::default()
    };
    for (id, placed) in layout.ids().zip(&layout.devices) {
        let Some(machine) = machine(layout.model(id).kind) else {
            lab.rovers.push(Rover {
                id: id.0,
                dock: placed.at.into(),
                path: vec![],
                errand_until: 0,
                light: Light::Off,
            });
            continue;
        };
        let mut access: Vec<_> =
            placed.access.iter().filter(|_| placed.served).map(|point| layout.place_of(id, point)).collect();
        access.dedup();
        lab.benches.push(Bench {
            id: id.0,
            machine,
            patch: patch(&layout.footprint(id)),
            access,
            light: Light::Off,
        });
    }
    lab
}

pub fn key(thing: Thing) -> RowKey {
    match thing {
        Thing::Device(id) => RowKey::Device(DeviceId(id)),
        Thing::Rack(id) => RowKey::Rack(RackId(id)),
    }
}

pub fn patch(area: &Area) -> Patch {
    Patch { at: area.at.into(), size: area.size.into(), turn_deg: area.turn_deg }
}

fn machine(kind: DeviceKind) -> Option<Machine> {
    Some(match kind {
        DeviceKind::Store => Machine::Shelves,
        DeviceKind::Dispenser => Machine::Gantry,
        DeviceKind::Balance => Machine::Scales,
        DeviceKind::Reactor => Machine::Vessel,
        DeviceKind::Detector => Machine::Column,
        DeviceKind::Robot => return None,
    })
}

fn fill(vial: &VialRow) -> Light {
    match (vial.written_off, vial.contents) {
        (Some(_), _) => Light::Fault,
        (None, Contents::Empty) => Light::Standby,
        _ => Light::On,
    }
}
