//! The studio: stations around a stack of sheets, joined by edges that packets cross.

mod floor;
mod motion;
mod plan;
mod routes;
mod stations;

use glam::{Vec2, Vec3};
pub use motion::FLIGHT_S;
pub use plan::{Anchor, Arrangement, Plan, Side, slots_near};

pub use crate::models::Figure;
use crate::{Camera, Drawing, Light, Moves, Palette, Sign, camera::world_from_plan, drawing::Stroke};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Studio {
    pub stations: Vec<Station>,
    pub stack: Stack,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Station {
    /// Its place, which it keeps when others join.
    pub slot: usize,
    pub body: Body,
    pub selected: bool,
    /// Whether it belongs to the cluster that is open.
    pub raised: bool,
    pub slips: Option<Slips>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    One(Figure, Light),
    /// A peg for each of its members.
    Cluster(Vec<Light>),
}

/// The versions of an artifact that is on its way to being adopted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slips {
    /// Tells it from other artifacts.
    pub key: u32,
    pub versions: u32,
    /// What has last happened to the newest.
    pub sign: Sign,
}

/// The centrepiece: the newest sheet, with earlier ones beneath.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stack {
    pub sheets: u32,
    pub in_doubt: bool,
    pub selected: bool,
}

/// From a station's slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    pub from: usize,
    pub to: End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Slot(usize),
    Stack,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub route: Route,
    /// A bright edge carries a sign. The others are dim.
    pub sign: Option<Sign>,
}

/// One crossing of an edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packet {
    pub route: Route,
    pub sign: Sign,
    pub start_s: f32,
}

impl Studio {
    pub fn draw(
        &self,
        plan: &Plan,
        packets: &[Packet],
        hovered: Option<usize>,
        palette: &Palette,
        moves: &mut Moves,
    ) -> Drawing {
        let mut drawing = Drawing::default();
        if plan.arrangement == Arrangement::Ring {
            floor::grid(palette, &mut drawing);
            floor::sheets(self.stack, palette, moves, &mut drawing);
        }
        for station in &self.stations {
            station.draw(plan, hovered == Some(station.slot), palette, moves, &mut drawing);
        }
        let path = |route| plan.path(route).into_iter().map(world_from_plan).collect::<Vec<Vec3>>();
        let dim = Stroke::solid(1.0, palette.line.towards(palette.muted, 0.12));
        for edge in self.edges.iter().filter(|edge| edge.sign.is_none()) {
            drawing.lines.extend(dim.along(&path(edge.route)));
        }
        for (index, edge) in self.edges.iter().enumerate() {
            let Some(sign) = edge.sign else { continue };
            let path = path(edge.route);
            drawing.lines.extend(Stroke::solid(1.75, sign.colour(palette)).along(&path));
            // An edge that is lit both ways keeps each sign on its sender's half.
            let both_ways = self.edges.iter().enumerate().any(|(other, edge_there)| {
                other != index && edge_there.sign.is_some() && edge_there.route == edge.route.reversed()
            });
            let landed = packets
                .iter()
                .filter(|packet| packet.route == edge.route)
                .map(|packet| packet.start_s + FLIGHT_S);
            let share = if both_ways { 0.32 } else { 0.5 };
            drawing.glyphs.extend(motion::at_rest(&path, share, sign, landed.fold(0.0, f32::max), palette));
        }
        for packet in packets {
            drawing.glyphs.extend(motion::in_flight(&path(packet.route), packet, palette));
        }
        drawing.in_order()
    }

    /// Slots, the most important first. From far off, quiet members go unnamed.
    pub fn worth_a_label(&self, scale: f32) -> Vec<usize> {
        let mut ranked: Vec<_> =
            self.stations.iter().map(|station| (station.importance(), station.slot)).collect();
        ranked.retain(|(importance, _)| scale > 0.5 || *importance < stations::QUIET);
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, slot)| slot).collect()
    }

    /// The slot of the station under a point of the viewport.
    pub fn pick(&self, plan: &Plan, camera: &Camera, screen: Vec2) -> Option<usize> {
        let point = camera.plan_from_screen(screen);
        let mut near =
            self.stations.iter().filter(|station| plan.place(station.slot).distance(point) < 100.0);
        near.find(|station| {
            station.body(plan, &Palette::default()).iter().any(|shape| shape.covers(camera, screen))
        })
        .map(|station| station.slot)
    }
}

impl Route {
    pub fn reversed(self) -> Self {
        match self.to {
            End::Slot(to) => Self { from: to, to: End::Slot(self.from) },
            End::Stack => self,
        }
    }
}
