//! What the painter is given: plain buffers, which cross between two wasm modules as bytes.

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{Vec2, Vec3};

use crate::{Camera, Colour, Palette, models::Model, moves::MOVE_S};

/// The most corners that a solid's outline has.
const CORNERS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drawing {
    pub(crate) solids: Vec<Solid>,
    /// Solids that are placed anew for each frame.
    pub(crate) movers: Vec<Solid>,
    /// By model.
    pub(crate) instances: Vec<Instance>,
    pub(crate) lines: Vec<Line>,
    pub(crate) glyphs: Vec<Glyph>,
}

/// Each is sent to the painter only when it has changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    Solids,
    Movers,
    Instances,
    Lines,
    Glyphs,
}

impl Layer {
    pub const ALL: [Self; 5] = [Self::Solids, Self::Movers, Self::Instances, Self::Lines, Self::Glyphs];
}

/// All that the painter needs for a frame, besides its buffers and the time.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Shot {
    pub(crate) clip_from_world: [f32; 16],
    pub(crate) background: [f32; 4],
    /// In CSS pixels.
    pub(crate) size: [f32; 2],
    pub(crate) pixel_ratio: f32,
    /// It comes last, where the painter's thread looks for it.
    still_after_s: f32,
}

impl Shot {
    pub fn new(camera: &Camera, palette: &Palette, pixel_ratio: f32, still_after_s: f32) -> Self {
        Self {
            clip_from_world: camera.clip_from_world().to_cols_array(),
            background: palette.field.0.map(|channel| f32::from(channel) / 255.0),
            size: camera.viewport.to_array(),
            pixel_ratio,
            still_after_s,
        }
    }

    pub fn numbers(&self) -> &[f32] {
        cast_slice(std::slice::from_ref(self))
    }
}

/// An outline extruded upwards.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Solid {
    /// The middle of its underside.
    pub base: Vec3,
    pub height: f32,
    /// The top's size, as a share of the underside's.
    pub taper: f32,
    pub finish: Finish,
    corners: u32,
    /// Anticlockwise, around `base`.
    outline: [Vec2; CORNERS],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Finish {
    pub top: Colour,
    /// Sides run from `lit` to `shaded` as they turn from the light.
    pub lit: Colour,
    pub shaded: Colour,
    pub edge: Colour,
}

impl Solid {
    pub fn new(base: Vec3, outline: &[Vec2], height: f32, taper: f32, finish: Finish) -> Self {
        let mut solid = Self { base, height, taper, finish, corners: outline.len() as u32, ..Self::zeroed() };
        solid.outline[..outline.len()].copy_from_slice(outline);
        solid
    }

    pub fn outline(&self) -> &[Vec2] {
        &self.outline[..self.corners as usize]
    }

    pub fn on_top(&self, corner: Vec2) -> Vec3 {
        self.base + (corner * self.taper).extend(self.height)
    }

    /// The depth of its nearest face under a point of the screen. Its outline must be convex.
    pub fn depth_at(&self, camera: &Camera, at: Vec2) -> Option<f32> {
        let outline = self.outline();
        let (low, high) = (
            |index: usize| self.base + outline[index].extend(0.0),
            |index: usize| self.on_top(outline[index]),
        );
        let triangles = (0..outline.len()).flat_map(|this| {
            let next = (this + 1) % outline.len();
            [
                [high(0), high(this), high(next)],
                [low(this), low(next), high(next)],
                [low(this), high(next), high(this)],
            ]
        });
        let depths = triangles.filter_map(|corners| {
            let [a, b, c] = corners.map(|corner| camera.project(corner));
            let area = |from: Vec3, to: Vec3| (from.truncate() - at).perp_dot(to.truncate() - at);
            let areas = Vec3::new(area(b, c), area(c, a), area(a, b));
            let weights = areas / areas.element_sum();
            (weights.is_finite() && weights.min_element() >= 0.0)
                .then(|| weights.dot(Vec3::new(a.z, b.z, c.z)))
        });
        depths.min_by(f32::total_cmp)
    }
}

/// One of a model's copies. The shader moves it into place, from the time alone.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Instance {
    pub at: Vec3,
    pub size: Vec3,
    /// Where it was at `start_s`, from `at`.
    pub from: Vec3,
    pub start_s: f32,
    /// The top and the edges, of its base and of its figure.
    pub colours: [[Colour; 2]; 2],
    /// Its place in `Model::ALL`.
    pub model: u32,
}

impl Instance {
    pub fn plain(model: Model, at: Vec3, size: Vec3, colours: [Colour; 2]) -> Self {
        let model = Model::ALL.iter().position(|other| *other == model).unwrap_or_default() as u32;
        Self { at, size, colours: [colours; 2], model, ..Self::zeroed() }
    }

    pub fn covers(&self, camera: &Camera, screen: Vec2) -> bool {
        Model::ALL[self.model as usize].solids().into_iter().any(|mut solid| {
            (solid.base, solid.height) = (self.at + solid.base * self.size, solid.height * self.size.z);
            solid.outline.iter_mut().for_each(|corner| *corner *= self.size.truncate());
            solid.depth_at(camera, screen).is_some()
        })
    }
}

/// A segment whose width is in CSS pixels, however the camera is scaled.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Line {
    pub from: Vec3,
    pub to: Vec3,
    pub stroke: Stroke,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Stroke {
    pub width_px: f32,
    /// Zero for a solid line.
    pub dash_px: f32,
    pub colour: Colour,
}

impl Stroke {
    pub fn solid(width_px: f32, colour: Colour) -> Self {
        Self { width_px, dash_px: 0.0, colour }
    }

    pub fn along(self, points: &[Vec3]) -> impl Iterator<Item = Line> {
        points.windows(2).map(move |ends| Line { from: ends[0], to: ends[1], stroke: self })
    }

    pub fn around(self, points: &[Vec3]) -> impl Iterator<Item = Line> {
        let closing = points.last().zip(points.first()).map(|(&from, &to)| Line { from, to, stroke: self });
        self.along(points).chain(closing)
    }
}

/// A sign on one leg of a journey. The shader moves it, from the time alone.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Glyph {
    pub from: Vec3,
    pub to: Vec3,
    pub start_s: f32,
    /// Zero for a sign that appears at `from` at the start, and stays.
    pub duration_s: f32,
    /// The shares of the whole journey at which this leg begins and ends.
    pub leg: [f32; 2],
    pub sign: u32,
    pub colour: Colour,
}

/// In the order of `shaders.wgsl`. Each has a shape of its own, so that colour is never alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Triangle,
    Diamond,
    Square,
    Dot,
    Alarm,
    Tick,
    Cross,
}

impl Sign {
    pub(crate) fn colour(self, palette: &Palette) -> Colour {
        match self {
            Self::Triangle | Self::Diamond | Self::Dot => palette.active,
            Self::Square => palette.adopted,
            Self::Alarm | Self::Cross => palette.problem,
            Self::Tick => palette.accepted,
        }
    }
}

impl Drawing {
    pub(crate) fn in_order(mut self) -> Self {
        self.instances.sort_by_key(|instance| instance.model);
        self
    }

    pub fn bytes(&self, layer: Layer) -> &[u8] {
        match layer {
            Layer::Solids => cast_slice(&self.solids),
            Layer::Movers => cast_slice(&self.movers),
            Layer::Instances => cast_slice(&self.instances),
            Layer::Lines => cast_slice(&self.lines),
            Layer::Glyphs => cast_slice(&self.glyphs),
        }
    }

    /// When the last movement ends. After that, drawing again would change nothing.
    pub fn still_after_s(&self) -> f32 {
        let moves = self
            .instances
            .iter()
            .filter(|instance| instance.from != Vec3::ZERO)
            .map(|instance| instance.start_s + MOVE_S);
        self.glyphs.iter().map(|glyph| glyph.start_s + glyph.duration_s).chain(moves).fold(0.0, f32::max)
    }
}
