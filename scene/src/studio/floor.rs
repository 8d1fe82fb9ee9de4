//! The floor's grid, and the stack of sheets that stands on it.

use glam::{Vec3, vec2};

use super::Stack;
use crate::{
    Drawing, Moves, Palette,
    camera::{rise, world_from_plan},
    drawing::{Instance, Line, Stroke},
    models::{Model, SHEET},
    shapes::chamfered,
};

const GRID_CELL: f32 = 56.0;

/// The top sheet is always at this height, so that its text never moves. Earlier ones sink.
const TOP: f32 = 44.0;
const THICKNESS: f32 = 7.0;
const SPACING: f32 = 12.0;
const SHEETS_SHOWN: u32 = 4;

/// Diagonals that fade towards the rim.
pub(super) fn grid(palette: &Palette, drawing: &mut Drawing) {
    let reach = vec2(546.0, 460.0);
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

/// A new conclusion comes down on the old, which sinks beneath it.
pub(super) fn sheets(stack: Stack, palette: &Palette, moves: &mut Moves, drawing: &mut Drawing) {
    let under = world_from_plan(vec2(0.0, rise(TOP)));
    let accent = if stack.in_doubt { palette.problem } else { palette.adopted };
    if stack.sheets == 0 {
        let corners = chamfered(SHEET, 22.0).map(|corner| under + world_from_plan(corner) + Vec3::Z * TOP);
        drawing.lines.extend(
            Stroke { dash_px: 5.0, ..Stroke::solid(1.25, palette.line.towards(palette.muted, 0.4)) }
                .around(&corners),
        );
        let blank = [palette.field, Default::default()];
        drawing.instances.push(Instance::plain(
            Model::Sheet,
            under + Vec3::Z * (TOP - 1.0),
            Vec3::ONE,
            blank,
        ));
    }
    for depth in 0..stack.sheets.min(SHEETS_SHOWN) {
        let edge = match depth {
            0 if stack.selected => accent.towards(palette.text, 0.7),
            0 => accent,
            _ => palette.line.towards(palette.adopted, 0.36 / depth as f32),
        };
        let top = palette.raised.towards(palette.field, if depth == 0 { 0.0 } else { 0.5 });
        let base = under + Vec3::Z * (TOP - THICKNESS - SPACING * depth as f32);
        let size = ((SHEET + 3.0 * depth as f32) / SHEET).extend(THICKNESS);
        let sheet = Instance::plain(Model::Sheet, base, size, [top, edge]);
        drawing.instances.push(moves.place(
            ("conclusion", (stack.sheets - depth).into()),
            sheet,
            Vec3::Z * 46.0,
        ));
    }
}
