//! A layout as people read and write it: TOML, with names in place of numbers.

use atelier_api::{AccessPoint, Area, DeviceId, DeviceModel, Layout, Metres, Placement, wording};
use atelier_floor::{standard, survey};
use serde::{Deserialize, Serialize};

use super::{Mistake, Place, file::parse};

const MOST_BYTES: usize = 2 << 20;

const PREFACE: &str = "# An Atelier layout, in metres. x runs east and y south, and turns are clockwise.\n\
    # An access point's offset is from its equipment's middle, with y towards the front.\n";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LayoutFile {
    /// Left out in a file of models alone.
    size: Option<Metres>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    devices: Vec<Device>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    walls: Vec<Area>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    occupied: Vec<Area>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    zones: Vec<Area>,
    #[serde(default)]
    models: Vec<DeviceModel>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Device {
    name: String,
    model: String,
    at: Metres,
    #[serde(default)]
    turn_deg: f32,
    /// The default is whether it has any access point.
    served: Option<bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    access: Vec<Point>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Point {
    robot: String,
    offset: Metres,
    #[serde(rename = "for")]
    uses: Vec<Use>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Use {
    Delivery,
    Operation,
    Pickup,
}

pub fn write_layout(layout: &Layout) -> String {
    let point = |&AccessPoint { robot, offset, delivery, operation, pickup }: &AccessPoint| {
        let uses = [(delivery, Use::Delivery), (operation, Use::Operation), (pickup, Use::Pickup)];
        Point {
            robot: layout.name(robot).into(),
            offset,
            uses: uses.into_iter().filter(|(is, _)| *is).map(|(_, it)| it).collect(),
        }
    };
    let device = |Placement { name, model, at, turn_deg, served, access }: &Placement| Device {
        name: name.clone(),
        model: layout.models[*model].name.clone(),
        at: *at,
        turn_deg: *turn_deg,
        served: Some(*served).filter(|served| *served == access.is_empty()),
        access: access.iter().map(point).collect(),
    };
    let Layout { size, models, walls, zones, occupied, .. } = layout.clone();
    let file = LayoutFile {
        size: Some(size),
        devices: layout.devices.iter().map(device).collect(),
        walls,
        occupied,
        zones,
        models,
    };
    format!("{PREFACE}\n{}", toml::to_string(&file).expect("a layout is made of tables, lists and numbers"))
}

pub struct Import {
    pub layout: Layout,
    /// Otherwise the file held models alone.
    pub is_a_floor: bool,
}

/// A floor has the standard models, its own, and those of `base` that it uses and does not define.
/// A file of models alone adds them to `base`.
pub fn read_layout(name: &str, text: &str, base: &Layout) -> Result<Import, Mistake> {
    let wrong = |problem: String, remedy: &str| Mistake {
        place: Place::File { name: name.into(), line: None },
        problem,
        remedy: remedy.into(),
    };
    if text.len() > MOST_BYTES {
        return Err(wrong("It is larger than 2 MB.".into(), "Choose a layout file."));
    }
    let LayoutFile { size, devices, walls, occupied, zones, models: given } = parse(name, text)?;
    let is_bare = devices.is_empty() && [&walls, &occupied, &zones].iter().all(|areas| areas.is_empty());
    if size.is_none() && (!is_bare || given.is_empty()) {
        return Err(wrong(
            "It has no `size`.".into(),
            "Start it with the floor's, as in `size = [9.5, 7.5]`, or give [[models]] alone.",
        ));
    }
    let points = devices.iter().map(|device| device.access.len()).max().unwrap_or_default();
    if devices.len() > Layout::MOST_OBJECTS
        || given.len() > Layout::MOST_OBJECTS
        || points > Layout::MOST_OBJECTS
    {
        return Err(wrong(format!("It has more than {} objects.", Layout::MOST_OBJECTS), "Remove some."));
    }
    let mut models = if size.is_some() { standard::layout().models } else { base.models.clone() };
    let (inherited, mut replaced) = (models.len(), vec![]);
    for model in given {
        match models[..inherited]
            .iter()
            .position(|known| known.name == model.name)
            .filter(|place| !replaced.contains(place))
        {
            Some(place) => models[*replaced.push_mut(place)] = model,
            None => models.push(model),
        }
    }
    for model in base.models.iter().filter(|model| devices.iter().any(|device| device.model == model.name)) {
        if models.iter().all(|known| known.name != model.name) {
            models.push(model.clone());
        }
    }
    let find = |noun: &str, wanted: &str, names: &[&str]| {
        names.iter().position(|name| *name == wanted).ok_or_else(|| {
            let remedy = wording::nearest(wanted, names.iter().copied())
                .map_or("Add it to the file.".into(), |near| format!("Did you mean “{near}”?"));
            wrong(format!("There is no {noun} called “{}”.", wording::excerpt(wanted, 60)), &remedy)
        })
    };
    let device_names: Vec<_> = devices.iter().map(|device| device.name.as_str()).collect();
    let model_names: Vec<_> = models.iter().map(|model| model.name.as_str()).collect();
    let point = |Point { robot, offset, uses }: &Point| {
        let [delivery, operation, pickup] =
            [Use::Delivery, Use::Operation, Use::Pickup].map(|it| uses.contains(&it));
        Ok(AccessPoint {
            robot: DeviceId::after(find("robot", robot, &device_names)?),
            offset: *offset,
            delivery,
            operation,
            pickup,
        })
    };
    let place = |Device { name, model, at, turn_deg, served, access }: &Device| {
        Ok(Placement {
            name: name.clone(),
            model: find("model", model, &model_names)?,
            at: *at,
            turn_deg: *turn_deg,
            served: served.unwrap_or(!access.is_empty()),
            access: access.iter().map(point).collect::<Result<_, _>>()?,
        })
    };
    let devices = devices.iter().map(place).collect::<Result<_, Mistake>>()?;
    let layout = match size {
        Some(size) => Layout { revision: 0, size, models, devices, walls, zones, occupied },
        None => Layout { revision: 0, models, ..base.clone() },
    };
    survey::well_formed(&layout)
        .map(|()| Import { layout, is_a_floor: size.is_some() })
        .map_err(|problem| wrong(problem, "Correct it."))
}
