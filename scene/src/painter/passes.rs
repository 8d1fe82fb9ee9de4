//! The pipelines. A frame takes two draw calls for each model in it and up to six more, however many things it holds.

use wgpu::{CompareFunction, VertexStepMode, vertex_attr_array};

use super::{
    batches::{Batch, Batches, Mesh, buffer},
    tessellate::Vertex,
};
use crate::drawing::{Glyph, Instance, Line};

pub(super) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth24Plus;

pub(super) struct Pipelines {
    pub view: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    faces: wgpu::RenderPipeline,
    lines: wgpu::RenderPipeline,
    glyphs: wgpu::RenderPipeline,
    model_faces: wgpu::RenderPipeline,
    model_lines: wgpu::RenderPipeline,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat, view_bytes: usize) -> Self {
        let module = &device.create_shader_module(wgpu::include_wgsl!("shaders.wgsl"));
        let view = buffer(device, view_bytes, wgpu::BufferUsages::UNIFORM);
        let uniform = wgpu::BindGroupLayoutEntry {
            binding: 0,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Uniform,
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let group = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &[uniform] });
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: view.as_entire_binding() }];
        let bindings =
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &group, entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&group)],
            immediate_size: 0,
        });

        // Faces are opaque triangles. Lines and glyphs are quads with soft edges.
        let pipeline = |vertex: &str, buffers: &[Option<wgpu::VertexBufferLayout>]| {
            let fragment = vertex.trim_start_matches("model_");
            let opaque = fragment == "face";
            let is_a_strip =
                buffers.iter().flatten().all(|buffer| buffer.step_mode == VertexStepMode::Instance);
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(&format!("{vertex}_vertex")),
                    compilation_options: Default::default(),
                    buffers,
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(&format!("{fragment}_fragment")),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState {
                        blend: (!opaque).then_some(wgpu::BlendState::ALPHA_BLENDING),
                        ..format.into()
                    })],
                }),
                primitive: wgpu::PrimitiveState {
                    topology: if is_a_strip {
                        wgpu::PrimitiveTopology::TriangleStrip
                    } else {
                        wgpu::PrimitiveTopology::TriangleList
                    },
                    ..Default::default()
                },
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH_FORMAT,
                    depth_write_enabled: Some(opaque),
                    depth_compare: Some(if fragment == "glyph" {
                        CompareFunction::Always
                    } else {
                        CompareFunction::LessEqual
                    }),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        };
        let face = vertex_attr_array![0 => Float32x3, 1 => Unorm8x4];
        let line = vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Unorm8x4];
        let glyph =
            vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Uint32, 4 => Unorm8x4];
        let instance = vertex_attr_array![4 => Float32x3, 5 => Float32x3, 6 => Float32x4, 7 => Uint32x4];
        let (vertices, copies) = (VertexStepMode::Vertex, VertexStepMode::Instance);
        Self {
            faces: pipeline("face", &[of::<Vertex>(vertices, &face)]),
            lines: pipeline("line", &[of::<Line>(copies, &line)]),
            glyphs: pipeline("glyph", &[of::<Glyph>(copies, &glyph)]),
            model_faces: pipeline(
                "model_face",
                &[of::<Vertex>(vertices, &face), of::<Instance>(copies, &instance)],
            ),
            model_lines: pipeline(
                "model_line",
                &[of::<Line>(vertices, &line), of::<Instance>(copies, &instance)],
            ),
            view,
            bindings,
        }
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, batches: &Batches) {
        pass.set_bind_group(0, &self.bindings, &[]);
        let Batches { faces, outlines, lines, glyphs, models, instances, runs } = batches;
        let copies = |pass: &mut wgpu::RenderPass, pipeline, mesh: &Mesh| {
            let (Some(vertices), Some(instances)) = (mesh.vertices.filled(), instances.filled()) else {
                return;
            };
            pass.set_pipeline(pipeline);
            pass.set_vertex_buffer(0, vertices.slice(..));
            // WebGL2 cannot start at an instance, so the buffer is sliced.
            for (model, run) in runs {
                pass.set_vertex_buffer(1, instances.slice((run.start * size_of::<Instance>()) as u64..));
                pass.draw(mesh.spans[*model].clone(), 0..run.len() as u32);
            }
        };
        let plain =
            |pass: &mut wgpu::RenderPass, pipeline, batch: &Batch, (vertices, instances): (usize, usize)| {
                let Some(buffer) = batch.filled() else { return };
                pass.set_pipeline(pipeline);
                pass.set_vertex_buffer(0, buffer.slice(..));
                pass.draw(0..vertices as u32, 0..instances as u32);
            };
        faces
            .iter()
            .for_each(|batch| plain(pass, &self.faces, batch, (batch.bytes / size_of::<Vertex>(), 1)));
        copies(pass, &self.model_faces, &models[0]);
        [lines]
            .into_iter()
            .chain(outlines)
            .for_each(|batch| plain(pass, &self.lines, batch, (4, batch.bytes / size_of::<Line>())));
        copies(pass, &self.model_lines, &models[1]);
        plain(pass, &self.glyphs, glyphs, (4, glyphs.bytes / size_of::<Glyph>()));
    }
}

fn of<T>(
    step_mode: VertexStepMode,
    attributes: &[wgpu::VertexAttribute],
) -> Option<wgpu::VertexBufferLayout<'_>> {
    Some(wgpu::VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}

pub(super) fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    target: &wgpu::TextureView,
    depth: &wgpu::TextureView,
    background: [f32; 4],
) -> wgpu::RenderPass<'a> {
    let [r, g, b, a] = background.map(f64::from);
    let ops = wgpu::Operations {
        load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }),
        store: wgpu::StoreOp::Store,
    };
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops,
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
