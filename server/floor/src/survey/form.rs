//! What any layout must be before it can be kept, even as a draft: within the limits, and naming only what exists.

use std::{collections::BTreeSet, fmt::Display, ops::RangeInclusive};

use atelier_api::{Ability, Capability, DeviceId, DeviceKind, DeviceModel, Layout, Piece, wording};

pub const VIAL_ML: f64 = 8.0;
const MOST_MODELS: usize = 50;
const WORDS_CHARS: usize = 100;

/// Above this, a spoiled vial or a failed dispense would pass its readback.
const MOST_TOLERANCE: f64 = 0.25;

type Checked = Result<(), String>;

/// Says what is wrong, in a sentence.
pub fn well_formed(layout: &Layout) -> Checked {
    layout.size.into_iter().try_for_each(|side| within("The floor's size", side, Layout::FLOOR_M))?;
    within("The number of objects", layout.pieces().count(), 0..=Layout::MOST_OBJECTS)?;
    within("The number of models", layout.models.len(), 0..=MOST_MODELS)?;
    distinct("model", layout.models.iter().map(|model| &model.name))?;
    distinct("device", layout.devices.iter().map(|device| &device.name))?;
    for model in &layout.models {
        check_model(model, layout).map_err(|problem| format!("The model {}: {problem}", model.name))?;
    }
    if let Some(device) = layout.devices.iter().find(|device| device.model >= layout.models.len()) {
        return Err(format!("{} has no model.", device.name));
    }
    within("The number of robots", layout.of_kind(DeviceKind::Robot).count(), 0..=Layout::MOST_ROBOTS)?;
    layout.pieces().try_for_each(|piece| {
        check_piece(piece, layout).map_err(|problem| format!("{}: {problem}", layout.title(piece)))
    })
}

fn check_piece(piece: Piece, layout: &Layout) -> Checked {
    let Some(area) = layout.area(piece) else { return Ok(()) };
    area.at.into_iter().try_for_each(|at| within("its place", at, Layout::PLACE_M))?;
    area.size.into_iter().try_for_each(|side| within("its size", side, Layout::SIDE_M))?;
    within("its turn", area.turn_deg, -360.0..=360.0)?;
    let Piece::Device(device) = piece else { return Ok(()) };
    let (placed, mut robots) = (&layout.devices[device.index()], BTreeSet::new());
    require(
        !layout.is_robot(device) || !placed.served && placed.access.is_empty(),
        "a robot has no service of its own.",
    )?;
    let is_a_robot = |robot: DeviceId| robot.index() < layout.devices.len() && layout.is_robot(robot);
    placed.access.iter().try_for_each(|point| {
        require(is_a_robot(point.robot), "an access point is for something that is not a robot.")?;
        require(robots.insert(point.robot), "a robot has two access points here.")?;
        point
            .offset
            .into_iter()
            .try_for_each(|offset| within("an access point's offset", offset, Layout::PLACE_M))
    })
}

fn check_model(model: &DeviceModel, layout: &Layout) -> Checked {
    let wanted: &[Capability] = match model.kind {
        DeviceKind::Store => &[Capability::Issue, Capability::Shelve],
        DeviceKind::Dispenser => &[Capability::Dispense],
        DeviceKind::Balance => &[Capability::Weigh],
        DeviceKind::Reactor => &[Capability::React],
        DeviceKind::Detector => &[Capability::Measure],
        DeviceKind::Robot => &[Capability::Carry],
    };
    let offers =
        |capability: &Capability| model.offers.iter().any(|ability| ability.capability == *capability);
    let names = wanted.iter().map(|capability| capability.name()).collect::<Vec<_>>().join(" and ");
    require(
        model.offers.len() == wanted.len() && wanted.iter().all(offers),
        &format!("its kind must offer {names}, and nothing else."),
    )?;
    model.offers.iter().try_for_each(check_ability)?;
    words("`safe_state`", &model.safe_state, WORDS_CHARS)?;
    within("`clearance_m`", model.clearance_m, 0.0..=5.0)?;
    model.loading_seconds.map_or(Ok(()), |seconds| within("`loading_seconds`", seconds, 1..=3_600))?;
    within("the length of `served_by`", model.served_by.len(), 0..=MOST_MODELS)?;
    for name in &model.served_by {
        let known = layout.models.iter().any(|other| other.kind == DeviceKind::Robot && other.name == *name);
        require(
            known,
            &format!("`served_by` names “{}”, which is no robot's model.", wording::excerpt(name, 60)),
        )?;
    }
    let largest = match (model.kind, model.speed_m_s, model.reach_m) {
        (DeviceKind::Robot, Some(speed), Some(reach)) => {
            within("`speed_m_s`", speed, 0.02..=5.0)?;
            within("`reach_m`", reach, 0.25..=2.5)?;
            Layout::CELL_M
        }
        (DeviceKind::Robot, ..) => return Err("a robot needs `speed_m_s` and `reach_m`.".into()),
        (_, None, None) => 10.0,
        _ => return Err("only a robot has `speed_m_s` or `reach_m`.".into()),
    };
    model.size.into_iter().try_for_each(|side| within("`size`", side, 0.2..=largest))
}

fn check_ability(
    Ability { capability, seconds, seconds_per_vial, readback, tolerance, limits }: &Ability,
) -> Checked {
    within("`seconds`", *seconds, 1..=86_400)?;
    within("`seconds_per_vial`", *seconds_per_vial, 0..=86_400)?;
    within("`tolerance`", *tolerance, 0.001..=MOST_TOLERANCE)?;
    words("`readback`", readback, WORDS_CHARS)?;
    let inputs: &[&str] = match capability {
        Capability::Dispense => &["ml"],
        Capability::React => &["celsius", "minutes"],
        _ => &[],
    };
    let mut limited: Vec<_> = limits.iter().map(|limit| limit.input.as_str()).collect();
    limited.sort_unstable();
    let wanted = if inputs.is_empty() {
        "no `limits`".into()
    } else {
        format!("`limits` on {}", inputs.join(" and "))
    };
    require(limited == inputs, &format!("`{}` takes {wanted}.", capability.name()))?;
    for limit in limits.iter().filter(|limit| limit.input != "celsius") {
        let most = if limit.input == "ml" { VIAL_ML } else { 1e6 };
        let what = format!("a limit on {}", limit.input);
        [limit.min, limit.max].into_iter().try_for_each(|end| within(&what, end, 0.001..=most))?;
    }
    let is_sound = |min: f64, max: f64| min.is_finite() && max.is_finite() && min <= max;
    require(
        limits.iter().all(|limit| is_sound(limit.min, limit.max)),
        "a limit needs a `min`, and a `max` that is no less.",
    )
}

fn distinct<'a>(noun: &str, mut names: impl Iterator<Item = &'a String>) -> Checked {
    let mut seen = BTreeSet::new();
    names.try_for_each(|name| {
        words(&format!("A {noun}'s name"), name, Layout::NAME_CHARS)?;
        require(seen.insert(name.to_lowercase()), &format!("Two {noun}s are called {name}."))
    })
}

fn words(what: &str, text: &str, most: usize) -> Checked {
    let is_plain = !text.is_empty()
        && text.trim() == text
        && text.chars().count() <= most
        && !text.contains(char::is_control);
    require(
        is_plain,
        &format!("{what} must be one line of up to {most} characters, with no space at either end."),
    )
}

fn within<T: PartialOrd + Display>(what: &str, value: T, range: RangeInclusive<T>) -> Checked {
    match range.contains(&value) {
        true => Ok(()),
        false => Err(format!("{what} is {value}, and must be from {} to {}.", range.start(), range.end())),
    }
}

fn require(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
