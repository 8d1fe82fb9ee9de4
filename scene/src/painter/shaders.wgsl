struct View {
    clip_from_world: mat4x4f,
    background: vec4f,
    size_px: vec2f,
    pixel_ratio: f32,
    time_s: f32,
}

@group(0) @binding(0) var<uniform> view: View;

// Lifts a line 2.5 world units towards the camera, so that the faces that it borders do not hide it.
const LINE_BIAS = 2.5 / 16000.0;

// Half the side of a glyph's quad, in CSS pixels.
const GLYPH_REACH = 14.0;

// Device pixels from the middle of the canvas, and depth. The camera is orthographic, so w is 1.
fn project(world: vec3f) -> vec3f {
    let clip = view.clip_from_world * vec4f(world, 1.0);
    return vec3f(clip.xy * view.size_px / 2.0, clip.z);
}

fn clip_from_pixels(pixels: vec2f, depth: f32) -> vec4f {
    return vec4f(pixels * 2.0 / view.size_px, depth, 1.0);
}

fn direction(start: vec2f, end: vec2f) -> vec2f {
    let span = end - start;
    return select(vec2f(1.0, 0.0), span / max(length(span), 1e-4), length(span) > 1e-4);
}

// Each corner of a quad, from -1 to 1.
fn corner(index: u32) -> vec2f {
    return vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0 - 1.0;
}

// The share of a device pixel that lies inside a shape, given the distance to it.
fn coverage(distance_px: f32) -> f32 {
    return clamp(0.5 - distance_px, 0.0, 1.0);
}

struct Face {
    @builtin(position) position: vec4f,
    @location(0) colour: vec4f,
}

@vertex
fn face_vertex(@location(0) position: vec3f, @location(1) colour: vec4f) -> Face {
    return Face(view.clip_from_world * vec4f(position, 1.0), colour);
}

@fragment
fn face_fragment(face: Face) -> @location(0) vec4f {
    return face.colour;
}

struct Line {
    @builtin(position) position: vec4f,
    @location(0) colour: vec4f,
    // Along the line and across it, in device pixels.
    @location(1) at: vec2f,
    // Length, half width and dash, in device pixels.
    @location(2) form: vec3f,
}

fn stroke_corner(index: u32, start_world: vec3f, end_world: vec3f, width_and_dash: vec2f, colour: vec4f) -> Line {
    let start = project(start_world);
    let end = project(end_world);
    let along = direction(start.xy, end.xy);
    let stroke = width_and_dash * view.pixel_ratio;
    let length_px = distance(start.xy, end.xy);
    let side = corner(index);
    let at = side * (stroke.x / 2.0 + 1.0) + vec2f(max(side.x, 0.0) * length_px, 0.0);
    let pixels = start.xy + along * at.x + vec2f(-along.y, along.x) * at.y;
    let depth = select(start.z, end.z, side.x > 0.0) - LINE_BIAS;
    return Line(clip_from_pixels(pixels, depth), colour, at, vec3f(length_px, stroke.x / 2.0, stroke.y));
}

@vertex
fn line_vertex(
    @builtin(vertex_index) index: u32,
    @location(0) start_world: vec3f,
    @location(1) end_world: vec3f,
    @location(2) width_and_dash: vec2f,
    @location(3) colour: vec4f,
) -> Line {
    return stroke_corner(index, start_world, end_world, width_and_dash, colour);
}

struct Instance {
    @location(4) at: vec3f,
    @location(5) size: vec3f,
    // Where it was, from `at`, and when.
    @location(6) departure: vec4f,
    // Of its base and of its figure, packed: the top, then the edges.
    @location(7) colours: vec4u,
}

// As `MOVE_S` in `moves.rs`.
const MOVE_S = 0.7;

fn world_from_model(instance: Instance, point: vec3f) -> vec3f {
    let left = 1.0 - clamp((view.time_s - instance.departure.w) / MOVE_S, 0.0, 1.0);
    return instance.at + point * instance.size + instance.departure.xyz * left * left * left;
}

fn unpack(colour: u32) -> vec4f {
    return vec4f((vec4u(colour) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u)) / 255.0;
}

@vertex
fn model_face_vertex(@location(0) position: vec3f, @location(1) recipe: vec4f, instance: Instance) -> Face {
    let top = unpack(select(instance.colours.x, instance.colours.z, recipe.g > 0.5));
    return Face(view.clip_from_world * vec4f(world_from_model(instance, position), 1.0), mix(top, view.background, recipe.r));
}

// Each edge comes six times, for the corners of its two triangles.
@vertex
fn model_line_vertex(
    @builtin(vertex_index) index: u32,
    @location(0) start: vec3f,
    @location(1) end: vec3f,
    @location(2) width_and_dash: vec2f,
    @location(3) recipe: vec4f,
    instance: Instance,
) -> Line {
    let colour = unpack(select(instance.colours.y, instance.colours.w, recipe.g > 0.5));
    let ends = array(world_from_model(instance, start), world_from_model(instance, end));
    return stroke_corner(index % 3u + index / 3u % 2u, ends[0], ends[1], width_and_dash, colour);
}

@fragment
fn line_fragment(line: Line) -> @location(0) vec4f {
    let beyond = line.at.x - clamp(line.at.x, 0.0, line.form.x);
    let inside = coverage(length(vec2f(beyond, line.at.y)) - line.form.y);
    let in_a_gap = line.form.z > 0.0 && fract(line.at.x / (2.0 * max(line.form.z, 1.0))) > 0.5;
    return vec4f(line.colour.rgb, line.colour.a * select(inside, 0.0, in_a_gap));
}

struct Glyph {
    @builtin(position) position: vec4f,
    @location(0) colour: vec4f,
    // From the glyph's middle, in CSS pixels, with y up.
    @location(1) at: vec2f,
    @location(2) heading: vec2f,
    @location(3) @interpolate(flat) shape: u32,
}

@vertex
fn glyph_vertex(
    @builtin(vertex_index) index: u32,
    @location(0) start_world: vec3f,
    @location(1) end_world: vec3f,
    // Start and duration in seconds, then the shares of the journey that this leg spans.
    @location(2) timing: vec4f,
    @location(3) shape: u32,
    @location(4) colour: vec4f,
) -> Glyph {
    let start = project(start_world).xy;
    let end = project(end_world).xy;
    let elapsed = view.time_s - timing.x;
    let share = select(0.0, smoothstep(0.0, 1.0, elapsed / max(timing.y, 1e-6)), timing.y > 0.0);
    let shown = elapsed >= 0.0 && share >= timing.z && share < min(timing.w, 0.999);
    let at = corner(index) * select(0.0, GLYPH_REACH, shown);
    let middle = mix(start, end, (share - timing.z) / (timing.w - timing.z));
    return Glyph(clip_from_pixels(middle + at * view.pixel_ratio, 0.0), colour, at, direction(start, end), shape);
}

fn stroke_distance(at: vec2f, start: vec2f, end: vec2f) -> f32 {
    let span = end - start;
    return distance(at, start + span * clamp(dot(at - start, span) / dot(span, span), 0.0, 1.0)) - 0.9;
}

@fragment
fn glyph_fragment(glyph: Glyph) -> @location(0) vec4f {
    let at = glyph.at;
    let forward = vec2f(dot(at, glyph.heading), abs(dot(at, vec2f(-glyph.heading.y, glyph.heading.x))));
    let ring = abs(length(at) - 9.5) - 0.85;
    var ink: f32;
    // In the order of `Sign`.
    switch glyph.shape {
        case 0u: { ink = max(-forward.x - 5.5, dot(forward, vec2f(0.46, 0.89)) - 3.9); }
        case 1u: { ink = (abs(at.x) + abs(at.y) - 8.5) * 0.707; }
        case 2u: { ink = length(max(abs(at) - 4.5, vec2f(0.0))) - 1.8; }
        case 3u: { ink = length(at) - 4.5; }
        case 4u: { ink = min(ring, min(stroke_distance(at, vec2f(0.0, 4.6), vec2f(0.0, -0.6)), distance(at, vec2f(0.0, -4.3)) - 1.2)); }
        case 5u: { ink = min(ring, min(stroke_distance(at, vec2f(-4.2, 0.0), vec2f(-1.3, -3.0)), stroke_distance(at, vec2f(-1.3, -3.0), vec2f(4.2, 3.2)))); }
        default: { ink = min(ring, stroke_distance(abs(at), vec2f(0.0), vec2f(3.4))); }
    }
    // A backing in the floor's colour parts the glyph from the line beneath it.
    let backing = select(ink - 2.0, length(at) - 12.0, glyph.shape >= 4u);
    let colour = mix(view.background.rgb, glyph.colour.rgb, coverage(ink * view.pixel_ratio));
    return vec4f(colour, coverage(backing * view.pixel_ratio));
}
