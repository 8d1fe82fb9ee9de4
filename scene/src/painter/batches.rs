//! What the GPU holds.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};

use super::tessellate;
use crate::{Layer, drawing::Instance, models::Model};

type Gpu<'a> = (&'a wgpu::Device, &'a wgpu::Queue);

#[derive(Default)]
pub(super) struct Batches {
    /// Of what stands, and of what moves.
    pub faces: [Batch; 2],
    pub outlines: [Batch; 2],
    pub lines: Batch,
    pub glyphs: Batch,
    /// Every model's faces, and every model's edges.
    pub models: [Mesh; 2],
    pub instances: Batch,
    /// Each model that is in use, with its instances.
    pub runs: Vec<(usize, Range<usize>)>,
}

#[derive(Default)]
pub(super) struct Mesh {
    pub vertices: Batch,
    /// By model.
    pub spans: Vec<Range<u32>>,
}

impl Batches {
    pub fn new(gpu: Gpu) -> Self {
        let (faces, edges): (Vec<_>, Vec<_>) =
            Model::ALL.iter().map(|model| tessellate::solids(&model.solids())).unzip();
        let corners: Vec<Vec<_>> =
            edges.into_iter().map(|edges| edges.into_iter().flat_map(|edge| [edge; 6]).collect()).collect();
        Self { models: [Mesh::new(gpu, &faces), Mesh::new(gpu, &corners)], ..Self::default() }
    }

    pub fn replace(&mut self, gpu: Gpu, layer: Layer, bytes: &[u8]) {
        match layer {
            Layer::Solids | Layer::Movers => {
                let (faces, outlines) = tessellate::solids(&pod_collect_to_vec(bytes));
                self.faces[layer as usize].fill(gpu, cast_slice(&faces));
                self.outlines[layer as usize].fill(gpu, cast_slice(&outlines));
            }
            Layer::Instances => {
                let (instances, mut end) = (pod_collect_to_vec::<_, Instance>(bytes), 0);
                let span = |run: &[Instance]| {
                    end += run.len();
                    (run[0].model as usize, end - run.len()..end)
                };
                self.runs = instances.chunk_by(|a, b| a.model == b.model).map(span).collect();
                self.instances.fill(gpu, bytes);
            }
            Layer::Lines => self.lines.fill(gpu, bytes),
            Layer::Glyphs => self.glyphs.fill(gpu, bytes),
        }
    }
}

impl Mesh {
    fn new<V: Pod>(gpu: Gpu, models: &[Vec<V>]) -> Self {
        let mut mesh = Self::default();
        for vertices in models {
            let start = mesh.spans.last().map_or(0, |span| span.end);
            mesh.spans.push(start..start + vertices.len() as u32);
        }
        mesh.vertices.fill(gpu, cast_slice(&models.concat()));
        mesh
    }
}

/// A vertex buffer that only ever grows.
#[derive(Default)]
pub(super) struct Batch {
    buffer: Option<wgpu::Buffer>,
    pub bytes: usize,
}

impl Batch {
    pub fn filled(&self) -> Option<&wgpu::Buffer> {
        self.buffer.as_ref().filter(|_| self.bytes > 0)
    }

    fn fill(&mut self, (device, queue): Gpu, bytes: &[u8]) {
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

pub(super) fn buffer(device: &wgpu::Device, size: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    let usage = usage | wgpu::BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size as u64,
        usage,
        mapped_at_creation: false,
    })
}
