//! A lab's floor: benches, machines, racks and the robots that carry them.
//!
//! Places are in metres, with y running south.

mod machines;
mod marks;
mod view;

use glam::{Vec2, Vec3, vec2};
pub use machines::Machine;
use machines::{BENCH_HEIGHT, ROBOT_HEIGHT};
pub use marks::Marks;

use crate::{
    Camera, Colour, Drawing, Light, Palette,
    drawing::{Solid, Stroke},
    shapes::{Part, block, polygon, turned},
};

const UNITS_PER_METRE: f32 = 80.0;
const WALL_HEIGHT: f32 = 0.95;
const FURNITURE_HEIGHT: f32 = 0.5;
const TILE: f32 = 0.5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lab {
    pub size: Vec2,
    pub walls: Vec<Patch>,
    pub zones: Vec<Patch>,
    pub furniture: Vec<Patch>,
    pub benches: Vec<Bench>,
    pub rovers: Vec<Rover>,
    pub racks: Vec<Rack>,
    pub obstacles: Vec<Vec2>,
    pub selected: Option<Thing>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    pub at: Vec2,
    pub size: Vec2,
    /// Clockwise.
    pub turn_deg: f32,
}

/// By the id that it was given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    Device(u32),
    Rack(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bench {
    pub id: u32,
    pub machine: Machine,
    pub patch: Patch,
    pub access: Vec<Vec2>,
    pub light: Light,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rover {
    pub id: u32,
    pub dock: Vec2,
    /// Each point, with its time. The rover is nowhere else.
    pub path: Vec<(Vec2, u64)>,
    /// Until then the path is its errand, and after that its way home.
    pub errand_until: u64,
    pub light: Light,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rack {
    pub id: u32,
    /// The device that holds it.
    pub on: u32,
    /// The rover that holds it from a time on.
    pub pickup: Option<(u32, u64)>,
    pub vials: Vec<Light>,
}

fn world(metres: Vec2, height: f32) -> Vec3 {
    vec2(metres.x, -metres.y).extend(height) * UNITS_PER_METRE
}

impl Patch {
    fn yaw_rad(&self) -> f32 {
        -self.turn_deg.to_radians()
    }

    fn prism(&self, heights: [f32; 2]) -> Part {
        block(Vec2::ZERO, self.size / 2.0, heights, self.yaw_rad())
    }

    /// A point given from its middle, with y towards its back.
    fn point(&self, local: Vec2, height: f32) -> Vec3 {
        world(self.at, height) + Vec2::from_angle(self.yaw_rad()).rotate(local).extend(0.0) * UNITS_PER_METRE
    }

    fn corners(&self) -> [Vec3; 4] {
        [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)]
            .map(|(x, y)| self.point(vec2(x, y) * self.size / 2.0, 0.0))
    }
}

impl Rover {
    /// Its place and its heading. It never goes beyond either end of its path.
    fn pose(&self, time: u64) -> (Vec2, f32) {
        let leg = self.path.windows(2).find(|leg| time < leg[1].1);
        let at = match leg {
            Some(&[(from, begins), (to, ends)]) => {
                from.lerp(to, time.saturating_sub(begins) as f32 / (ends - begins) as f32)
            }
            _ => self.path.last().map_or(self.dock, |(at, _)| *at),
        };
        let begun = self.path.windows(2).rev().find(|leg| leg[0].1 <= time && leg[0].0 != leg[1].0);
        (at, begun.map_or(0.0, |leg| -(leg[1].0 - leg[0].0).to_angle()))
    }
}

fn faint(palette: &Palette) -> Colour {
    palette.steel().towards(palette.muted, 0.35)
}

fn ring(at: Vec2, radius: f32) -> Vec<Vec3> {
    polygon(24, radius).into_iter().map(|offset| world(at + offset, 0.0)).collect()
}

impl Lab {
    /// All that stays put from one recorded instant to the next.
    pub fn draw(&self, palette: &Palette) -> Drawing {
        let mut drawing = Drawing::default();
        self.draw_room(palette, &mut drawing);
        let faint = faint(palette);
        for bench in &self.benches {
            drawing.solids.extend(bench.solids(palette));
            let awaited =
                Stroke::solid(1.2, if bench.light == Light::Standby { palette.active } else { faint });
            bench.access.iter().for_each(|&at| drawing.lines.extend(awaited.around(&ring(at, 0.13))));
            if self.selected == Some(Thing::Device(bench.id)) {
                let margin = Patch { size: bench.patch.size + 0.2, ..bench.patch };
                drawing.lines.extend(Stroke::solid(1.5, palette.text).around(&margin.corners()));
            }
        }
        for rover in &self.rovers {
            let dock = Patch { at: rover.dock, size: Vec2::splat(0.62), turn_deg: 0.0 };
            drawing.lines.extend(Stroke::solid(1.0, faint).around(&dock.corners()));
        }
        let cone = |at| {
            turned(4, [0.24, 0.04], [0.0, 0.5]).solid(
                world(at, 0.0),
                UNITS_PER_METRE,
                palette.finishes(Light::Fault).1,
            )
        };
        drawing.solids.extend(self.obstacles.iter().copied().map(cone));
        drawing
    }

    /// Adds the rovers and racks where they are at a time, and the way that lies ahead of each rover.
    pub fn animate(&self, drawing: &mut Drawing, time: u64, palette: &Palette) {
        for rover in &self.rovers {
            let on_errand = time < rover.errand_until;
            let ahead =
                rover.path.iter().filter(|(_, at)| *at > time && (!on_errand || *at <= rover.errand_until));
            // From the far end, so that the dashes stay put as the rover goes.
            let points: Vec<_> = ahead
                .rev()
                .map(|(at, _)| *at)
                .chain([rover.pose(time).0])
                .map(|at| world(at, 0.01))
                .collect();
            let colour = if on_errand { palette.active } else { faint(palette) };
            drawing.lines.extend(Stroke { dash_px: 3.5, ..Stroke::solid(1.6, colour) }.along(&points));
        }
        drawing.movers = self.movers(time, palette).into_iter().map(|(_, solid)| solid).collect();
    }

    pub fn pick(&self, camera: &Camera, time: u64, at: Vec2) -> Option<Thing> {
        let palette = Palette::default();
        let benches = self
            .benches
            .iter()
            .flat_map(|bench| bench.solids(&palette).map(|solid| (Thing::Device(bench.id), solid)));
        let hits = benches
            .chain(self.movers(time, &palette))
            .filter_map(|(thing, solid)| Some((thing, solid.depth_at(camera, at)?)));
        hits.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(thing, _)| thing)
    }

    fn draw_room(&self, palette: &Palette, drawing: &mut Drawing) {
        let floor = Patch { at: self.size / 2.0, size: self.size, turn_deg: 0.0 };
        let mut slab = |patch: &Patch, heights, top: Colour, edge| {
            drawing.solids.push(patch.prism(heights).solid(
                world(patch.at, 0.0),
                UNITS_PER_METRE,
                palette.finish(top, edge),
            ));
        };
        slab(&floor, [-0.12, 0.0], palette.field.towards(palette.raised, 0.55), palette.steel());
        for wall in &self.walls {
            slab(wall, [-0.12, WALL_HEIGHT], palette.raised.towards(palette.line, 0.45), palette.steel());
        }
        for piece in &self.furniture {
            slab(piece, [0.0, FURNITURE_HEIGHT], palette.raised.towards(palette.line, 0.8), palette.steel());
        }
        let grid = Stroke::solid(1.0, palette.raised.towards(palette.line, 0.2));
        for (axis, across) in [(Vec2::X, Vec2::Y), (Vec2::Y, Vec2::X)] {
            for step in 1..(self.size.dot(axis) / TILE).round() as u32 {
                let from = axis * step as f32 * TILE;
                drawing.lines.extend(grid.along(&[world(from, 0.0), world(from + across * self.size, 0.0)]));
            }
        }
        for zone in &self.zones {
            drawing
                .lines
                .extend(Stroke { dash_px: 5.0, ..Stroke::solid(1.2, palette.muted) }.around(&zone.corners()));
            let (half, hatch) = (zone.size / 2.0, Stroke::solid(1.0, palette.steel()));
            for step in 1..((zone.size.x + zone.size.y) / 0.25) as u32 {
                let along = step as f32 * 0.25;
                let ends = [
                    vec2(along.min(zone.size.x), (along - zone.size.x).max(0.0)),
                    vec2((along - zone.size.y).max(0.0), along.min(zone.size.y)),
                ];
                drawing.lines.extend(hatch.along(&ends.map(|end| zone.point(end - half, 0.0))));
            }
        }
    }

    fn movers(&self, time: u64, palette: &Palette) -> Vec<(Thing, Solid)> {
        let mut solids = vec![];
        let halo = palette.finish(palette.raised, palette.text);
        for rover in &self.rovers {
            let ((at, heading), thing) = (rover.pose(time), Thing::Device(rover.id));
            let (body, deck) =
                palette.finishes(if rover.light == Light::Off { Light::Standby } else { rover.light });
            let ring = (self.selected == Some(thing)).then(|| (turned(12, [0.38, 0.38], [0.0, 0.01]), halo));
            let parts = machines::rover()
                .into_iter()
                .map(|(part, lit)| (part, if lit { deck } else { body }))
                .chain(ring);
            solids.extend(parts.map(|(part, finish)| {
                (thing, part.rotated(heading).solid(world(at, 0.0), UNITS_PER_METRE, finish))
            }));
        }
        for (index, rack) in self.racks.iter().enumerate() {
            let holder = rack.pickup.filter(|(_, from)| time >= *from).map_or(rack.on, |(rover, _)| rover);
            let on_rover = self.rovers.iter().find(|rover| rover.id == holder).map(|rover| rover.pose(time));
            let on_bench = self.benches.iter().find(|bench| bench.id == holder).map(|bench| {
                let slot = self.racks[..index].iter().filter(|other| other.on == holder).count();
                (bench.patch.point(machines::slot(slot) * bench.scale(), BENCH_HEIGHT), bench.patch.yaw_rad())
            });
            let Some((origin, yaw_rad)) =
                on_rover.map(|(at, heading)| (world(at, ROBOT_HEIGHT), heading)).or(on_bench)
            else {
                continue;
            };
            let thing = Thing::Rack(rack.id);
            let tray = palette.finish(
                if self.selected == Some(thing) { palette.text } else { palette.muted },
                palette.text,
            );
            let vial = |light| match light {
                Light::On => palette.finish(palette.text, palette.text),
                _ => palette.finishes(light).1,
            };
            let finishes = [tray].into_iter().chain(rack.vials.iter().copied().map(vial));
            let parts = machines::rack().into_iter().zip(finishes);
            solids.extend(
                parts.map(|(part, finish)| {
                    (thing, part.rotated(yaw_rad).solid(origin, UNITS_PER_METRE, finish))
                }),
            );
        }
        solids
    }
}

impl Bench {
    /// Machines are drawn for a bench of the usual size, and shrink to fit a smaller one.
    fn scale(&self) -> f32 {
        (self.patch.size / machines::BENCH_SIZE).min_element().min(1.0)
    }

    fn solids(&self, palette: &Palette) -> impl Iterator<Item = Solid> {
        let (bench, machine) =
            palette.finishes(if self.light == Light::Off { Light::Standby } else { self.light });
        let top =
            self.patch.prism([0.0, BENCH_HEIGHT]).solid(world(self.patch.at, 0.0), UNITS_PER_METRE, bench);
        let origin = world(self.patch.at, BENCH_HEIGHT);
        let parts = self.machine.parts().into_iter().map(move |(part, lit)| {
            part.rotated(self.patch.yaw_rad()).solid(
                origin,
                UNITS_PER_METRE * self.scale(),
                if lit { machine } else { bench },
            )
        });
        [top].into_iter().chain(parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rover_is_never_off_its_recorded_path() {
        let path = vec![(vec2(1.0, 1.0), 100), (vec2(3.0, 1.0), 200), (vec2(3.0, 1.0), 300)];
        let rover = Rover { id: 1, dock: Vec2::ZERO, path, errand_until: 0, light: Light::On };
        assert_eq!([0, 150, 250, 9_000].map(|time| rover.pose(time).0.x), [1.0, 2.0, 3.0, 3.0]);
    }
}
