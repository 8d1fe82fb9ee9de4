//! The floor's rows as the scene's shapes.

use atelier_api::{
    Activity, Area, Contents, DeviceId, DeviceKind, FloorRow, Layout, RackId, RowKey, VialRow,
};
use atelier_scene::{
    Light,
    lab::{Bench, Lab, Machine, Patch, Rack, Rover, Thing},
};

pub fn lab(layout: &Layout, floor: &FloorRow, doubted: &[DeviceId], selected: Option<RowKey>) -> Lab {
    let (mut benches, mut rovers) = (vec![], vec![]);
    for (device, placed) in floor.devices.iter().zip(&layout.devices) {
        let light = match device.activity {
            Activity::Working => Light::On,
            Activity::Failed => Light::Fault,
            _ if doubted.contains(&device.id) => Light::Fault,
            Activity::Waiting => Light::Standby,
            Activity::Idle => Light::Off,
        };
        match (machine(layout.model(device.id).kind), placed.access) {
            (Some(machine), Some(access)) => {
                benches.push(Bench {
                    id: device.id.0,
                    machine,
                    patch: patch(&layout.footprint(device.id)),
                    access: access.into(),
                    light,
                });
            }
            _ => rovers.push(Rover {
                id: device.id.0,
                dock: placed.at.into(),
                path: device.path.iter().map(|point| (point.0.into(), point.1.0)).collect(),
                errand_until: device.operation.map_or(0, |operation| operation.ends.0),
                light,
            }),
        }
    }
    let racks = floor.racks.iter().map(|rack| Rack {
        id: rack.id.0,
        on: rack.place.0,
        pickup: rack.pickup.map(|(robot, from)| (robot.0, from.0)),
        vials: rack.vials.iter().map(fill).collect(),
    });
    Lab {
        size: layout.size.into(),
        walls: layout.walls.iter().map(patch).collect(),
        zones: layout.zones.iter().map(patch).collect(),
        benches,
        rovers,
        racks: racks.collect(),
        obstacles: floor.obstacles.iter().map(|&at| at.into()).collect(),
        selected: match selected {
            Some(RowKey::Device(id)) => Some(Thing::Device(id.0)),
            Some(RowKey::Rack(id)) => Some(Thing::Rack(id.0)),
            _ => None,
        },
    }
}

pub fn key(thing: Thing) -> RowKey {
    match thing {
        Thing::Device(id) => RowKey::Device(DeviceId(id)),
        Thing::Rack(id) => RowKey::Rack(RackId(id)),
    }
}

fn patch(area: &Area) -> Patch {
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
