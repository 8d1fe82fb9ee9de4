//! The studio: stations around a stack of sheets, joined by edges that packets cross.

mod figures;
mod floor;
mod motion;
mod plan;
mod routes;

use glam::{Vec2, Vec3};
pub use motion::FLIGHT_S;
pub use plan::{Anchor, Arrangement, Plan, Side};

use crate::{Drawing, Light, Palette, Sign, camera::world_from_plan, drawing::Stroke};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Studio {
    pub stations: Vec<Station>,
    pub stack: Stack,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Station {
    /// Its place, which it keeps when others join.
    pub slot: usize,
    pub figure: Figure,
    pub light: Light,
    pub selected: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    Spire,
    Tiles,
    Flask,
    Bars,
    Beacon,
    Gate,
    Pawn,
    Cube,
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
    pub fn draw(&self, plan: &Plan, packets: &[Packet], palette: &Palette) -> Drawing {
        let mut drawing = Drawing::default();
        floor::draw(plan, self.stack, palette, &mut drawing);
        for station in &self.stations {
            figures::draw(station, plan, palette, &mut drawing);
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
        drawing
    }

    /// The slot of the station under a point of the viewport.
    pub fn pick(&self, plan: &Plan, screen: Vec2) -> Option<usize> {
        let point = plan.camera.plan_from_screen(screen);
        self.stations.iter().map(|station| station.slot).find(|&slot| plan.covers(slot, point))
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
