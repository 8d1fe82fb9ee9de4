//! A member's figure or a cluster's pegs, and the slips of paper beside it.

use glam::{Vec2, Vec3, vec2, vec3};

use super::{Arrangement, Body, Plan, Slips, Station, plan::PITCH};
use crate::{
    Drawing, Light, Moves, Palette, Sign,
    camera::world_from_plan,
    drawing::{Instance, Stroke},
    models::{Model, PLINTH_RADIUS},
    shapes::polygon,
};

/// The importance of a member who is neither working nor failed.
pub(super) const QUIET: u8 = 5;

const CLUSTER_RADIUS: f32 = 52.0;
const CLUSTER_HEIGHT: f32 = 14.0;

/// Half the size of a slip, in world units.
const SLIP: Vec2 = vec2(11.0, 19.0);
const SLIPS_SHOWN: u32 = 4;

impl Station {
    /// The least comes first, when there is no room for every label.
    pub(super) fn importance(&self) -> u8 {
        match &self.body {
            _ if self.selected => 0,
            Body::One(_, Light::Fault) => 1,
            Body::Cluster(pegs) => 3 - 2 * u8::from(pegs.contains(&Light::Fault)),
            Body::One(_, light) => {
                if *light == Light::On {
                    4
                } else {
                    QUIET
                }
            }
        }
    }

    /// The base comes first.
    pub(super) fn body(&self, plan: &Plan, palette: &Palette) -> Vec<Instance> {
        let (place, size) = (world_from_plan(plan.place(self.slot)), plan.figure_size());
        let colours = |light| {
            let (base, figure) = palette.finishes(light);
            [[base.top, base.edge], [figure.top, figure.edge]]
        };
        let pegs = match &self.body {
            Body::One(figure, light) => {
                let station =
                    Instance::plain(Model::Station(*figure), place, Vec3::splat(size), Default::default());
                return vec![Instance { colours: colours(*light), ..station }];
            }
            Body::Cluster(pegs) => pegs,
        };
        let worst = if pegs.contains(&Light::Fault) { Light::Fault } else { Light::Standby };
        let base = Instance::plain(
            Model::Diamond,
            place,
            vec3(CLUSTER_RADIUS, CLUSTER_RADIUS, CLUSTER_HEIGHT) * size,
            colours(worst)[0],
        );
        let side = (pegs.len() as f32).sqrt().ceil().max(2.0);
        let pitch = 0.88 * CLUSTER_RADIUS / side;
        let peg = |(index, &light): (usize, &Light)| {
            let [across, along] =
                [index as f32 % side, (index as f32 / side).floor()].map(|step| step - (side - 1.0) / 2.0);
            let at = vec3((across - along) * pitch, -(across + along) * pitch, CLUSTER_HEIGHT);
            let height = match light {
                Light::Fault => 40.0,
                Light::On => 20.0,
                Light::Standby => 10.0,
                Light::Off => 5.0,
            };
            let [top, edge] = colours(light)[1];
            // Among many, bright edges would run together.
            let edge = if side > 5.0 { top.towards(edge, 0.35) } else { edge };
            Instance::plain(
                Model::Diamond,
                place + at * size,
                vec3(0.66 * pitch, 0.66 * pitch, height) * size,
                [top, edge],
            )
        };
        [base].into_iter().chain(pegs.iter().enumerate().map(peg)).collect()
    }

    pub(super) fn draw(
        &self,
        plan: &Plan,
        hovered: bool,
        palette: &Palette,
        moves: &mut Moves,
        drawing: &mut Drawing,
    ) {
        let (place, size) = (plan.place(self.slot), plan.figure_size());
        let floor = world_from_plan(place);
        drawing.instances.extend(self.body(plan, palette));
        if self.selected || hovered {
            let outline = match self.body {
                Body::One(..) => polygon(6, (PLINTH_RADIUS + 9.0) * size),
                Body::Cluster(_) => polygon(4, (CLUSTER_RADIUS + 6.0) * size),
            };
            let ring: Vec<Vec3> = outline.into_iter().map(|at| floor + at.extend(0.0)).collect();
            drawing.lines.extend(
                Stroke::solid(1.5, if self.selected { palette.text } else { palette.muted }).around(&ring),
            );
        }
        if plan.arrangement == Arrangement::Chain {
            return;
        }
        if self.raised {
            // Under the figure and its label, whichever side that is on.
            let middle = place + (plan.label(self.slot).at - place).normalize() * 22.0 - vec2(0.0, 10.0);
            let half = world_from_plan(vec2(PITCH.x / 2.0 - 5.0, -78.0)).truncate();
            let colours = [palette.field.towards(palette.raised, 0.7), palette.steel()];
            drawing.instances.push(Instance::plain(
                Model::Slab,
                world_from_plan(middle) - Vec3::Z * 8.5,
                half.extend(8.0),
                colours,
            ));
        }
        if let Some(slips) = self.slips {
            slips.draw(
                world_from_plan(place + vec2(if place.x > 0.0 { -66.0 } else { 66.0 }, -42.0)),
                palette,
                moves,
                drawing,
            );
        }
    }
}

impl Slips {
    pub fn is_disputed(self) -> bool {
        matches!(self.sign, Sign::Alarm | Sign::Cross)
    }

    /// A version drops onto its pile. An objection pulls the pile aside, and leaves an empty place for the next.
    fn draw(self, at: Vec3, palette: &Palette, moves: &mut Moves, drawing: &mut Drawing) {
        let disputed = self.is_disputed();
        let apart = Vec3::X * if disputed { SLIP.x + 3.0 } else { 0.0 };
        for (level, number) in (self.versions.saturating_sub(SLIPS_SHOWN)..self.versions).enumerate() {
            let colour = if number + 1 == self.versions { self.sign.colour(palette) } else { palette.muted };
            let colours = [palette.raised.towards(colour, 0.3), colour];
            let slip = Instance::plain(
                Model::Slab,
                at - apart + Vec3::Z * 8.0 * level as f32,
                SLIP.extend(2.0),
                colours,
            );
            drawing.instances.push(moves.place(
                ("slip", u64::from(self.key) << 32 | u64::from(number)),
                slip,
                Vec3::Z * 70.0,
            ));
        }
        let corners = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)]
            .map(|(x, y)| at + apart + (SLIP * vec2(x, y)).extend(0.0));
        drawing.lines.extend(
            Stroke { dash_px: 2.5, ..Stroke::solid(1.2, palette.muted) }
                .around(&corners)
                .filter(|_| disputed),
        );
    }
}
