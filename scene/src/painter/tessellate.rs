//! Solids as triangles, and as the lines along their edges. The lines also hide the triangles' steps.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, vec2};
use lyon::{
    math::point,
    path::polygon::Polygon,
    tessellation::{FillOptions, FillTessellator, VertexBuffers, geometry_builder::simple_builder},
};

use crate::{
    Colour,
    drawing::{Line, Solid, Stroke},
};

/// Light comes from the viewer's left.
const LIGHT: Vec2 = vec2(-0.8, -0.6);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Vertex {
    position: Vec3,
    colour: Colour,
}

pub(super) fn solids(solids: &[Solid]) -> (Vec<Vertex>, Vec<Line>) {
    let (mut faces, mut edges) = (vec![], vec![]);
    let mut tessellator = FillTessellator::new();
    for solid in solids {
        let on_top = |corner| solid.on_top(corner);
        let lower: Vec<Vec3> = solid.outline().iter().map(|corner| solid.base + corner.extend(0.0)).collect();
        let upper: Vec<Vec3> = solid.outline().iter().copied().map(on_top).collect();
        let top = triangles(&mut tessellator, solid.outline());
        faces.extend(top.map(|corner| Vertex { position: on_top(corner), colour: solid.finish.top }));

        let stroke = Stroke::solid(1.1, solid.finish.edge);
        for this in 0..lower.len() {
            let next = (this + 1) % lower.len();
            let outwards = -(lower[next] - lower[this]).truncate().perp().normalize_or_zero();
            let colour = solid.finish.shaded.towards(solid.finish.lit, (outwards.dot(LIGHT) + 1.0) / 2.0);
            let corners = [lower[this], lower[next], upper[next], lower[this], upper[next], upper[this]];
            faces.extend(corners.map(|position| Vertex { position, colour }));
            edges.push(Line { from: lower[this], to: upper[this], stroke });
        }
        edges.extend(stroke.around(&lower).chain(stroke.around(&upper)));
    }
    (faces, edges)
}

fn triangles(tessellator: &mut FillTessellator, outline: &[Vec2]) -> impl Iterator<Item = Vec2> + use<> {
    let points: Vec<_> = outline.iter().map(|corner| point(corner.x, corner.y)).collect();
    let mut mesh = VertexBuffers::new();
    // Only a degenerate outline fails, and it has no face to draw.
    let _ = tessellator.tessellate_polygon(
        Polygon { points: &points, closed: true },
        &FillOptions::DEFAULT,
        &mut simple_builder(&mut mesh),
    );
    mesh.indices.into_iter().map(move |index| Vec2::from_array(mesh.vertices[usize::from(index)].to_array()))
}
