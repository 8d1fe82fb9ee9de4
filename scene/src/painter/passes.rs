//! The three pipelines. A frame is at most six draw calls, however many things are in it.

use wgpu::{CompareFunction, VertexStepMode, vertex_attr_array};

use super::tessellate::Vertex;
use crate::drawing::{Glyph, Line};

pub(super) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth24Plus;

pub(super) struct Pipelines {
    pub view: wgpu::Buffer,
    bindings: wgpu::BindGroup,
    faces: wgpu::RenderPipeline,
    lines: wgpu::RenderPipeline,
    glyphs: wgpu::RenderPipeline,
}

/// A vertex buffer that only ever grows.
#[derive(Default)]
pub(super) struct Batch {
    buffer: Option<wgpu::Buffer>,
    bytes: usize,
}

impl Batch {
    pub fn fill(&mut self, (device, queue): (&wgpu::Device, &wgpu::Queue), bytes: &[u8]) {
        self.bytes = bytes.len();
        self.buffer.take_if(|buffer| buffer.size() < bytes.len() as u64);
        let size = bytes.len().next_power_of_two().max(1_024);
        queue.write_buffer(
            self.buffer.get_or_insert_with(|| buffer(device, size, wgpu::BufferUsages::VERTEX)),
            0,
            bytes,
        );
    }
}

fn buffer(device: &wgpu::Device, size: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    let usage = usage | wgpu::BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size as u64,
        usage,
        mapped_at_creation: false,
    })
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

        // Faces are opaque triangles. Lines and glyphs are instanced quads with soft edges.
        let pipeline =
            |name: &str, stride: usize, attributes: &[wgpu::VertexAttribute], step_mode, depth_compare| {
                let opaque = step_mode == VertexStepMode::Vertex;
                device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label: Some(name),
                    layout: Some(&layout),
                    vertex: wgpu::VertexState {
                        module,
                        entry_point: Some(&format!("{name}_vertex")),
                        compilation_options: Default::default(),
                        buffers: &[Some(wgpu::VertexBufferLayout {
                            array_stride: stride as u64,
                            step_mode,
                            attributes,
                        })],
                    },
                    fragment: Some(wgpu::FragmentState {
                        module,
                        entry_point: Some(&format!("{name}_fragment")),
                        compilation_options: Default::default(),
                        targets: &[Some(wgpu::ColorTargetState {
                            blend: (!opaque).then_some(wgpu::BlendState::ALPHA_BLENDING),
                            ..format.into()
                        })],
                    }),
                    primitive: wgpu::PrimitiveState {
                        topology: if opaque {
                            wgpu::PrimitiveTopology::TriangleList
                        } else {
                            wgpu::PrimitiveTopology::TriangleStrip
                        },
                        ..Default::default()
                    },
                    depth_stencil: Some(wgpu::DepthStencilState {
                        format: DEPTH_FORMAT,
                        depth_write_enabled: Some(opaque),
                        depth_compare: Some(depth_compare),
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
        Self {
            faces: pipeline(
                "face",
                size_of::<Vertex>(),
                &face,
                VertexStepMode::Vertex,
                CompareFunction::LessEqual,
            ),
            lines: pipeline(
                "line",
                size_of::<Line>(),
                &line,
                VertexStepMode::Instance,
                CompareFunction::LessEqual,
            ),
            glyphs: pipeline(
                "glyph",
                size_of::<Glyph>(),
                &glyph,
                VertexStepMode::Instance,
                CompareFunction::Always,
            ),
            view,
            bindings,
        }
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, faces: &[Batch; 2], lines: [&Batch; 3], glyphs: &Batch) {
        pass.set_bind_group(0, &self.bindings, &[]);
        let count = |batch: &Batch, stride: usize| (batch.bytes / stride) as u32;
        let faces = faces.iter().map(|batch| (&self.faces, batch, count(batch, size_of::<Vertex>()), 1));
        let lines = lines.map(|batch| (&self.lines, batch, 4, count(batch, size_of::<Line>())));
        let glyphs = (&self.glyphs, glyphs, 4, count(glyphs, size_of::<Glyph>()));
        for (pipeline, batch, vertices, instances) in faces.chain(lines).chain([glyphs]) {
            if let Some(buffer) = batch.buffer.as_ref().filter(|_| batch.bytes > 0) {
                pass.set_pipeline(pipeline);
                pass.set_vertex_buffer(0, buffer.slice(..));
                pass.draw(0..vertices, 0..instances);
            }
        }
    }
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
