//! Each machine's silhouette, in metres from the middle of its bench, with y towards the back.

use glam::{Vec2, vec2};

use crate::shapes::{Part, block, turned};

pub(super) const BENCH_SIZE: Vec2 = vec2(1.5, 1.0);
pub(super) const BENCH_HEIGHT: f32 = 0.42;
pub(super) const ROBOT_HEIGHT: f32 = 0.4;

/// Above the bench.
pub(super) const MACHINE_HEIGHT: f32 = 0.95;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Machine {
    Shelves,
    Gantry,
    Scales,
    Vessel,
    Column,
}

fn brick([x, y]: [f32; 2], [width, depth]: [f32; 2], heights: [f32; 2]) -> Part {
    block(vec2(x, y), vec2(width, depth) / 2.0, heights, 0.0)
}

fn drum([x, y]: [f32; 2], radii: [f32; 2], heights: [f32; 2]) -> Part {
    turned(if radii[0].max(radii[1]) > 0.12 { 10 } else { 6 }, radii, heights).moved(vec2(x, y))
}

impl Machine {
    /// Each part, and whether it takes the machine's light.
    pub(super) fn parts(self) -> Vec<(Part, bool)> {
        match self {
            Self::Shelves => {
                let sides = [-0.66, 0.66].map(|x| (brick([x, 0.24], [0.05, 0.42], [0.0, 0.95]), true));
                let boards = [0.44, 0.91]
                    .map(|height| (brick([0.0, 0.24], [1.27, 0.42], [height, height + 0.04]), true));
                let boxes = [(-0.42, 0.0), (-0.1, 0.0), (0.38, 0.0), (-0.4, 0.48), (0.1, 0.48), (0.42, 0.48)];
                let boxes = boxes.map(|(x, low)| (brick([x, 0.16], [0.24, 0.24], [low, low + 0.2]), false));
                sides.into_iter().chain(boards).chain(boxes).collect()
            }
            Self::Gantry => vec![
                (brick([-0.58, 0.2], [0.1, 0.24], [0.0, 0.72]), true),
                (brick([0.58, 0.2], [0.1, 0.24], [0.0, 0.72]), true),
                (brick([0.0, 0.2], [1.26, 0.24], [0.72, 0.84]), true),
                (brick([0.05, 0.0], [0.26, 0.16], [0.52, 0.88]), true),
                (drum([0.05, 0.0], [0.008, 0.06], [0.24, 0.52]), true),
                (drum([-0.3, 0.26], [0.1, 0.1], [0.0, 0.26]), false),
                (drum([-0.3, 0.26], [0.1, 0.035], [0.26, 0.38]), false),
            ],
            Self::Scales => vec![
                (brick([0.0, 0.18], [0.8, 0.44], [0.0, 0.1]), false),
                (drum([0.0, 0.18], [0.08, 0.03], [0.1, 0.86]), true),
                (brick([0.0, 0.18], [1.0, 0.05], [0.76, 0.81]), true),
                (brick([-0.47, 0.18], [0.015, 0.015], [0.38, 0.76]), true),
                (brick([0.47, 0.18], [0.015, 0.015], [0.38, 0.76]), true),
                (drum([-0.47, 0.18], [0.1, 0.2], [0.32, 0.38]), true),
                (drum([0.47, 0.18], [0.1, 0.2], [0.32, 0.38]), true),
            ],
            Self::Vessel => vec![
                (drum([-0.12, 0.16], [0.2, 0.3], [0.0, 0.12]), true),
                (drum([-0.12, 0.16], [0.3, 0.3], [0.12, 0.52]), true),
                (drum([-0.12, 0.16], [0.3, 0.12], [0.52, 0.67]), true),
                (drum([-0.12, 0.16], [0.035, 0.035], [0.67, 0.8]), true),
                (drum([-0.12, 0.16], [0.09, 0.09], [0.8, 0.95]), true),
                (brick([0.48, 0.22], [0.3, 0.36], [0.0, 0.34]), false),
                (brick([0.26, 0.2], [0.16, 0.05], [0.22, 0.27]), true),
            ],
            Self::Column => {
                let stack =
                    [0.0, 0.22, 0.44].map(|low| (brick([-0.28, 0.2], [0.66, 0.46], [low, low + 0.19]), true));
                let bottles = [-0.46, -0.26].map(|x| (drum([x, 0.24], [0.07, 0.05], [0.63, 0.85]), false));
                let screen = [
                    (brick([0.42, 0.28], [0.06, 0.06], [0.0, 0.22]), false),
                    (brick([0.42, 0.25], [0.48, 0.04], [0.2, 0.56]), true),
                ];
                stack.into_iter().chain(bottles).chain(screen).collect()
            }
        }
    }
}

/// It faces along x.
pub(super) fn rover() -> Vec<(Part, bool)> {
    let octagon = |radii, heights| turned(8, radii, heights).rotated(std::f32::consts::FRAC_PI_8);
    vec![
        (octagon([0.2, 0.24], [0.01, 0.07]), false),
        (octagon([0.24, 0.22], [0.07, 0.26]), true),
        (brick([0.21, 0.0], [0.08, 0.18], [0.12, 0.2]), false),
        (octagon([0.08, 0.08], [0.26, 0.36]), false),
        (brick([0.0, 0.0], [0.38, 0.24], [0.36, ROBOT_HEIGHT]), true),
    ]
}

/// The tray, then the vials.
pub(super) fn rack() -> Vec<Part> {
    let vials = [-0.1, 0.0, 0.1].map(|x| drum([x, 0.0], [0.034, 0.034], [0.04, 0.17]));
    [brick([0.0, 0.0], [0.31, 0.13], [0.0, 0.04])].into_iter().chain(vials).collect()
}

/// Racks wait along the front of a bench, from the middle outwards.
pub(super) fn slot(index: usize) -> Vec2 {
    vec2([-0.18, 0.18, -0.54, 0.54][index % 4], -0.34)
}
