//! The floor's grid, and the stack of sheets that stands on it.

use glam::{Vec2, Vec3, vec2};

use super::{Arrangement, Plan, Stack, plan::SHEET, routes::chamfered};
use crate::{
    Drawing, Palette,
    camera::{rise, world_from_plan},
    drawing::{Finish, Line, Solid, Stroke},
};

const GRID_CELL: f32 = 56.0;

/// The top sheet is always at this height, so that its text never moves. Earlier ones sink.
const TOP: f32 = 44.0;
const THICKNESS: f32 = 7.0;
const SPACING: f32 = 12.0;
const SHEETS_SHOWN: u32 = 4;

pub(super) fn draw(plan: &Plan, stack: Stack, palette: &Palette, drawing: &mut Drawing) {
    if plan.arrangement == Arrangement::Ring {
        grid(plan, palette, drawing);
        sheets(stack, palette, drawing);
    }
}

/// Diagonals that fade towards the rim.
fn grid(plan: &Plan, palette: &Palette, drawing: &mut Drawing) {
    let reach = vec2(plan.lane_x + 330.0, 460.0);
    let cells = (reach / GRID_CELL * vec2(1.0, 1.0 / 0.6)).ceil().as_ivec2();
    for (column, row) in
        (-cells.x..=cells.x).flat_map(|column| (-cells.y..=cells.y).map(move |row| (column, row)))
    {
        let at = |column: i32, row: i32| vec2(column as f32, row as f32 * 0.6) * GRID_CELL;
        let (from, to) = match (column + row) % 2 {
            0 => (at(column, row), at(column + 1, row + 1)),
            _ => (at(column + 1, row), at(column, row + 1)),
        };
        let strength = 1.0 - (from.midpoint(to) / reach).length_squared();
        if strength > 0.0 {
            let stroke = Stroke::solid(1.0, palette.field.towards(palette.line, 0.3 * strength));
            drawing.lines.push(Line { from: world_from_plan(from), to: world_from_plan(to), stroke });
        }
    }
}

fn sheets(stack: Stack, palette: &Palette, drawing: &mut Drawing) {
    let under = world_from_plan(vec2(0.0, rise(TOP)));
    let outline = |margin: f32| -> Vec<Vec2> {
        chamfered(SHEET + margin, 22.0)
            .into_iter()
            .rev()
            .map(|corner| world_from_plan(corner).truncate())
            .collect()
    };
    let accent = if stack.in_doubt { palette.problem } else { palette.adopted };
    if stack.sheets == 0 {
        let corners: Vec<Vec3> = outline(0.0).into_iter().map(|corner| under + corner.extend(TOP)).collect();
        let dashes =
            Stroke { width_px: 1.25, dash_px: 5.0, colour: palette.line.towards(palette.muted, 0.4) };
        drawing.lines.extend(dashes.around(&corners));
        let blank = Finish {
            top: palette.field,
            lit: palette.field,
            shaded: palette.field,
            edge: Default::default(),
        };
        drawing.solids.push(Solid::new(under + Vec3::Z * (TOP - 1.0), &outline(0.0), 1.0, 1.0, blank));
    }
    for depth in 0..stack.sheets.min(SHEETS_SHOWN) {
        let edge = match depth {
            0 if stack.selected => accent.towards(palette.text, 0.7),
            0 => accent,
            _ => palette.line.towards(palette.adopted, 0.36 / depth as f32),
        };
        let top = palette.raised.towards(palette.field, if depth == 0 { 0.0 } else { 0.5 });
        let side = top.towards(edge, 0.14);
        let base = under + Vec3::Z * (TOP - THICKNESS - SPACING * depth as f32);
        let finish = Finish { top, lit: side, shaded: side.towards(palette.field, 0.4), edge };
        drawing.solids.push(Solid::new(base, &outline(3.0 * depth as f32), THICKNESS, 1.0, finish));
    }
}
