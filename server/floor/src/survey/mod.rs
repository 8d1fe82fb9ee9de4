//! Whether a layout would work, and what it would deliver. A layout with no blocker can run the standard procedure.

mod form;
mod legs;
mod placement;
mod service;

use std::sync::Arc;

use atelier_api::{
    Area, Conditions, Detector, DeviceId, Digest, Forecast, Layout, LayoutBlocker, LayoutCheck, Metres,
    Piece, Purpose, Sample, Stock, TrialPlan,
};
pub use form::{VIAL_ML, well_formed};
use glam::{Vec2, vec2};
pub(crate) use legs::leads;
pub use legs::missing_leg;

use crate::{
    Call, Floor, Heat, RunSpec, standard,
    traffic::{Cell, Grid},
};

/// How many blockers get a suggested repair, since finding one costs more than the check.
const REPAIRED: usize = 12;

/// How many steps away a repair is looked for.
const SEARCHED_STEPS: i32 = 8;

struct Survey<'a> {
    layout: &'a Layout,
    grid: Grid,
    obstacles: Vec<(Piece, Area)>,
    blockers: Vec<LayoutBlocker>,
    /// Equipment that must move anyway, so that its access points are not worth checking.
    misplaced: Vec<DeviceId>,
}

/// What is wrong with a piece in one place.
struct Fault {
    check: LayoutCheck,
    cause: String,
    remedy: String,
}

/// The layout must be well formed.
pub fn blockers(layout: &Layout) -> Vec<LayoutBlocker> {
    let mut survey = Survey {
        layout,
        grid: Grid::of(layout),
        obstacles: layout.obstacles().collect(),
        blockers: vec![],
        misplaced: vec![],
    };
    survey.check_equipment();
    survey.check_places();
    survey.check_service();
    survey.blockers
}

/// Rehearses a plan on a fresh floor with ample stock. The layout must have no blockers.
pub fn forecast(layout: Arc<Layout>, TrialPlan { samples, minutes }: TrialPlan) -> Forecast {
    let detectors = Detector::BOTH.into_iter().cycle().take(samples as usize);
    let samples: Vec<_> =
        detectors.map(|detector| Sample { conditions: Some(Conditions::default()), detector }).collect();
    let (ml, wells) = (standard::DISPENSE_ML, vec![Some(Heat { celsius: None, minutes }); samples.len()]);
    let steps = vec![
        Call::Issue,
        Call::Dispense { ml },
        Call::Weigh,
        Call::React(wells),
        Call::Measure,
        Call::Shelve,
    ];
    let stock = Stock { vials: samples.len() as u32, reagent_ml: ml * samples.len() as f64 };
    // No gate will ask what this was a rehearsal of.
    let unsealed = || Digest(String::new());
    let spec = RunSpec { purpose: Purpose::Search, samples, steps, direct: None, digest: unsealed() };
    Floor::new(layout, unsealed(), stock).fork(None, &spec.into(), vec![]).forecast()
}

impl Survey<'_> {
    fn report(
        &mut self,
        piece: Option<Piece>,
        Fault { check, cause, remedy }: Fault,
        repair: Option<Metres>,
    ) {
        self.blockers.push(LayoutBlocker { check, piece, cause, remedy, repair });
    }

    /// The nearest place that `fits`, in whole steps of the grid.
    fn repair(&self, from: Vec2, fits: impl Fn(Vec2) -> bool) -> Option<Metres> {
        (self.blockers.len() < REPAIRED).then_some(())?;
        let span = || -SEARCHED_STEPS..=SEARCHED_STEPS;
        let mut steps: Vec<_> = span().flat_map(|south| span().map(move |east| (east, south))).collect();
        steps.sort_by_key(|(east, south)| east * east + south * south);
        let places =
            steps.into_iter().map(|(east, south)| from + vec2(east as f32, south as f32) * Layout::CELL_M);
        places.into_iter().find(|&place| fits(place)).map(Into::into)
    }

    /// What keeps a robot from standing at a point, as in "is off the floor".
    fn hindrance(&self, point: Vec2) -> Option<String> {
        let cell = Cell::at(point.into());
        (!self.grid.is_free(cell)).then(|| {
            let hit = self.obstacles.iter().find(|(_, area)| area.overlaps(&cell.square()));
            hit.map_or("is off the floor".into(), |(piece, _)| {
                format!("is too close to {}", self.layout.title(*piece))
            })
        })
    }
}

fn fault(check: LayoutCheck, cause: String, remedy: impl Into<String>) -> Fault {
    Fault { check, cause, remedy: remedy.into() }
}
