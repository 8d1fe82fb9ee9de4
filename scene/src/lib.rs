//! Layout, camera, motion and picking, and the painter that draws the result.
//!
//! The scene knows shapes, not research. All text and meaning stay in the DOM.

pub mod board;
mod camera;
mod drawing;
mod gesture;
pub mod lab;
mod labels;
mod models;
mod moves;
#[cfg(feature = "gpu")]
mod painter;
mod palette;
mod shapes;
pub mod studio;

pub use camera::{Angle, Camera};
pub use drawing::{Drawing, Layer, Shot, Sign};
pub use gesture::{Gesture, Nudge, Range};
pub use glam::Vec2;
pub use labels::Label;
pub use moves::Moves;
pub use palette::{Colour, Palette};
pub use shapes::Light;
