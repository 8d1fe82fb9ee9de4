//! Layout, camera, motion and picking, and the painter that draws the result.
//!
//! The scene knows shapes, not research. All text and meaning stay in the DOM.

mod camera;
mod drawing;
#[cfg(feature = "gpu")]
mod painter;
mod palette;
pub mod studio;

pub use camera::Camera;
pub use drawing::{Drawing, Layer, Sign};
pub use glam::Vec2;
pub use palette::{Colour, Palette};
