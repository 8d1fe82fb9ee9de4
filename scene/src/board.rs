//! Cards in rows and columns, joined by links that run in the gutters and so cross no text.

use glam::{Vec2, Vec3, vec2};

use crate::{
    Angle, Camera, Drawing, Moves, Palette, Range, Sign,
    camera::{rise, world_from_plan},
    drawing::{Glyph, Instance, Stroke},
    models::Model,
    shapes::cut_corners,
};

const ROW_GAP: f32 = 50.0;
const TOP: f32 = 10.0;
const THICKNESS: f32 = 5.0;
const SHEETS_SHOWN: u32 = 4;

/// Below this scale a card's text is too small to read, and is left out.
pub const LEGIBLE_SCALE: f32 = 0.55;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Board {
    pub card_size: Vec2,
    pub column_gap: f32,
    pub cards: Vec<Card>,
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Card {
    /// Tells it from the others, from one drawing to the next.
    pub key: u64,
    /// Its column, with 0 in the middle, and its row.
    pub cell: Vec2,
    /// Gives it its colour.
    pub sign: Option<Sign>,
    /// With those beneath it. With none, it is an empty place.
    pub sheets: u32,
    /// The cell that it slides out from. Otherwise it drops in.
    pub comes_from: Option<Vec2>,
    pub dim: bool,
    pub selected: bool,
}

/// Between two places in `cards`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    /// None for a mere exchange, which is dashed and has no direction.
    pub sign: Option<Sign>,
    pub lit: bool,
}

/// A cell for each node, below its `parents`, which come before it. Columns fill from the middle.
pub fn layered(parents: &[Vec<usize>], columns: usize) -> Vec<Vec2> {
    let offset = |column: usize| column as f32 - (columns - 1) as f32 / 2.0;
    let (mut heights, mut cells) = (vec![0; columns], Vec::<(usize, usize)>::new());
    for parents in parents {
        let below = parents.iter().map(|&parent| cells[parent].1 + 1).max().unwrap_or_default();
        let beside = parents.last().map_or(0.0, |&parent| offset(cells[parent].0));
        // A row further down is better than two columns further off, so that chains stay straight.
        let sideways = if parents.is_empty() { 0.01 } else { 0.7 };
        let cost =
            |column: usize| heights[column].max(below) as f32 + sideways * (offset(column) - beside).abs();
        let column = (0..columns).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or_default();
        cells.push((column, heights[column].max(below)));
        heights[column] = heights[column].max(below) + 1;
    }
    cells.into_iter().map(|(column, row)| vec2(offset(column), row as f32)).collect()
}

impl Board {
    fn pitch(&self) -> Vec2 {
        self.card_size + vec2(self.column_gap, ROW_GAP)
    }

    /// A cell's middle, in plan units.
    pub fn place(&self, cell: Vec2) -> Vec2 {
        cell * self.pitch()
    }

    pub fn range(&self, viewport: Vec2) -> Range {
        // Never less than four rows, so that the view need not move as a small board grows.
        let cells = self.cards.iter().map(|card| card.cell);
        let (low, high) =
            cells.fold((Vec2::ZERO, vec2(0.0, 3.0)), |(low, high), cell| (low.min(cell), high.max(cell)));
        let half = (high - low + 1.0) * self.pitch() / 2.0 + 4.0;
        let whole = (viewport / half / 2.0).min_element().min(1.0);
        Range { centre: self.place(low.midpoint(high)), half, slack_px: 60.0, scales: [whole * 0.95, 1.4] }
    }

    /// The whole board if its text can then be read, and otherwise the part around a cell.
    pub fn fit(&self, focus: Vec2, viewport: Vec2) -> Camera {
        let range = Range { slack_px: 0.0, ..self.range(viewport) };
        let whole = range.scales[0] / 0.95;
        let overflows = (range.half * 2.0 * whole.max(0.88)).cmpgt(viewport + 1.0);
        let centre = Vec2::select(overflows, self.place(focus), range.centre);
        range.holding(Camera { centre, scale: whole.max(0.88), viewport, angle: Angle::STUDIO })
    }

    pub fn draw(&self, palette: &Palette, moves: &mut Moves) -> Drawing {
        let mut drawing = Drawing::default();
        self.cards.iter().for_each(|card| self.draw_card(card, palette, moves, &mut drawing));
        for link in
            self.links.iter().filter(|link| !link.lit).chain(self.links.iter().filter(|link| link.lit))
        {
            let dim = self.cards[link.from].dim || self.cards[link.to].dim;
            let quiet = palette.line.towards(palette.muted, if dim { 0.0 } else { 0.5 });
            let colour = link.sign.filter(|_| link.lit).map_or(quiet, |sign| sign.colour(palette));
            let path: Vec<_> = self.path(link).into_iter().map(world_from_plan).collect();
            let stroke = Stroke {
                width_px: if link.lit { 1.75 } else { 1.1 },
                dash_px: link.sign.map_or(4.0, |_| 0.0),
                colour,
            };
            drawing.lines.extend(stroke.along(&path));
            if let (Some(sign), [.., before, end]) = (link.sign, &path[..]) {
                let heading = (*end - *before).normalize();
                let from = *end - heading * if sign == Sign::Triangle { 12.0 } else { 18.0 };
                drawing.glyphs.push(Glyph {
                    from,
                    to: *end,
                    start_s: 0.0,
                    duration_s: 0.0,
                    leg: [0.0, 1.0],
                    sign: sign as u32,
                    colour,
                });
            }
        }
        drawing.in_order()
    }

    fn draw_card(&self, card: &Card, palette: &Palette, moves: &mut Moves, drawing: &mut Drawing) {
        let floor = |cell| world_from_plan(self.place(cell) + vec2(0.0, rise(TOP)));
        let half = world_from_plan(self.card_size * vec2(0.5, -0.5));
        let edge = match card.sign {
            _ if card.selected => palette.text,
            _ if card.dim => palette.line,
            Some(sign) => sign.colour(palette),
            None => palette.steel().towards(palette.muted, 0.3),
        };
        if card.sheets == 0 {
            let corners = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)]
                .map(|(x, y)| floor(card.cell) + half * Vec3::new(x, y, 0.0) + Vec3::Z * TOP);
            drawing.lines.extend(Stroke { dash_px: 5.0, ..Stroke::solid(1.25, edge) }.around(&corners));
        }
        for depth in 0..card.sheets.min(SHEETS_SHOWN) {
            let colours = match depth {
                0 => [palette.raised.towards(palette.field, if card.dim { 0.6 } else { 0.0 }), edge],
                _ => [
                    palette.raised.towards(palette.field, 0.5),
                    palette.line.towards(edge, 0.4 / depth as f32),
                ],
            };
            let base = floor(card.cell) + Vec3::Z * (TOP - THICKNESS - 8.0 * depth as f32);
            let sheet = Instance::plain(
                Model::Slab,
                base,
                (half.truncate() + 2.5 * depth as f32).extend(THICKNESS),
                colours,
            );
            let entrance =
                card.comes_from.map_or(Vec3::Z * 50.0, |cell| floor(cell) - floor(card.cell) + Vec3::Z * 8.0);
            drawing.instances.push(moves.place(
                ("card", card.key << 20 | u64::from(card.sheets - depth)),
                sheet,
                entrance,
            ));
        }
    }

    fn path(&self, link: &Link) -> Vec<Vec2> {
        let [from, to] = [link.from, link.to].map(|card| self.place(self.cards[card].cell));
        let (pitch, half) = (self.pitch(), self.card_size / 2.0);
        let side = if to.x < from.x { -1.0 } else { 1.0 };
        let gutter = to.x - side * pitch.x / 2.0;
        let (below, above) = (from.y + half.y + 0.4 * ROW_GAP, to.y - half.y - 0.6 * ROW_GAP);
        let (start, end) = (vec2(from.x, from.y + half.y), vec2(to.x, to.y - half.y));
        cut_corners(match () {
            () if (above - below).abs() < 1.0 => vec![start, vec2(from.x, below), vec2(to.x, below), end],
            // A return path goes back up between two neighbouring columns.
            () if to.y <= from.y && (to.x - from.x).abs() == pitch.x => {
                vec![
                    vec2(from.x + side * half.x, from.y),
                    vec2(gutter, from.y),
                    vec2(gutter, to.y),
                    vec2(to.x - side * half.x, to.y),
                ]
            }
            () => vec![
                start,
                vec2(from.x, below),
                vec2(gutter, below),
                vec2(gutter, above),
                vec2(to.x, above),
                end,
            ],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cards_share_no_cell_and_no_link_crosses_one() {
        let parents: Vec<Vec<usize>> = (0..60usize)
            .map(|node| (0..node).filter(|other| (node * 7 + other * 13) % 23 == 0).collect())
            .collect();
        for columns in [2, 3, 7] {
            let cells = layered(&parents, columns);
            assert!((0..60).all(|node| !cells[..node].contains(&cells[node])
                && parents[node].iter().all(|&parent| cells[parent].y < cells[node].y)));
            let cards = cells.iter().map(|&cell| Card { cell, ..Default::default() }).collect();
            let board = Board { card_size: vec2(200.0, 100.0), column_gap: 30.0, cards, links: vec![] };
            let inside = |point: Vec2| {
                cells.iter().any(|&cell| (point - board.place(cell)).abs().cmplt(vec2(99.0, 49.0)).all())
            };
            for (from, to) in (0..60)
                .flat_map(|from| (0..60).map(move |to| (from, to)))
                .filter(|(from, to)| from != to && (from + to) % 5 == 0)
            {
                let path = board.path(&Link { from, to, sign: None, lit: false });
                assert!(
                    path.windows(2)
                        .all(|leg| (0..=12).all(|step| !inside(leg[0].lerp(leg[1], step as f32 / 12.0)))),
                    "{from} to {to}"
                );
            }
        }
    }
}
