//! The painter: a wasm module of its own, loaded lazily on a thread of its own, so that its failure cannot take the page down.
//!
//! It is given changed buffers, a camera matrix and the time, and knows nothing else.

mod batches;
mod passes;
mod tessellate;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use batches::Batches;
use bytemuck::{Pod, Zeroable};
use passes::{DEPTH_FORMAT, Pipelines};
use wasm_bindgen::prelude::*;
use web_sys::OffscreenCanvas;

use crate::{Layer, Shot};

#[wasm_bindgen]
pub struct Painter {
    surface: wgpu::Surface<'static>,
    device: wgpu::Device,
    queue: wgpu::Queue,
    config: wgpu::SurfaceConfiguration,
    depth: Option<wgpu::TextureView>,
    pipelines: Pipelines,
    batches: Batches,
    largest_side: f32,
    lost: Arc<AtomicBool>,
}

/// As `View` in `shaders.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct View {
    clip_from_world: [f32; 16],
    background: [f32; 4],
    size_px: [f32; 2],
    pixel_ratio: f32,
    time_s: f32,
}

/// A canvas keeps its first kind of context, so each attempt needs a new one.
#[wasm_bindgen]
pub async fn open(canvas: OffscreenCanvas) -> Result<Painter, JsError> {
    console_error_panic_hook::set_once();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let surface = instance.create_surface(wgpu::SurfaceTarget::OffscreenCanvas(canvas))?;
    let wanted = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
    let adapter = instance.request_adapter(&wanted).await?;
    let required_limits = wgpu::Limits::downlevel_webgl2_defaults().using_resolution(adapter.limits());
    let (device, queue) =
        adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }).await?;
    let lost = Arc::new(AtomicBool::new(false));
    let flag = lost.clone();
    device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));

    let mut config =
        surface.get_default_config(&adapter, 1, 1).ok_or(JsError::new("the canvas cannot be drawn on"))?;
    // The tokens are sRGB already, and only one back end would convert them by default.
    config.format = config.format.remove_srgb_suffix();
    let pipelines = Pipelines::new(&device, config.format, size_of::<View>());
    let (batches, largest_side) =
        (Batches::new((&device, &queue)), device.limits().max_texture_dimension_2d as f32);
    Ok(Painter { surface, device, queue, config, depth: None, pipelines, batches, largest_side, lost })
}

#[wasm_bindgen]
impl Painter {
    /// Replaces one layer, given by its place in `Layer::ALL`.
    pub fn upload(&mut self, layer: usize, bytes: &[u8]) {
        self.batches.replace((&self.device, &self.queue), Layer::ALL[layer], bytes);
    }

    /// Takes a `Shot`'s numbers. False means that the context is lost, and needs a new painter.
    pub fn draw(&mut self, shot: &[f32], time_s: f32) -> bool {
        let Shot { clip_from_world, background, size, pixel_ratio, .. } =
            *bytemuck::from_bytes(bytemuck::cast_slice(shot));
        let largest = self.largest_side;
        let pixel_ratio = pixel_ratio.min(largest / size[0].max(size[1]));
        let size_px = [size[0], size[1]].map(|side| (side * pixel_ratio).round().clamp(1.0, largest));
        let depth = self.resize(size_px.map(|side| side as u32));
        let frame = match self.surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(frame) | wgpu::CurrentSurfaceTexture::Suboptimal(frame) => {
                frame
            }
            _ => return false,
        };
        let view = View { clip_from_world, background, size_px, pixel_ratio, time_s };
        self.queue.write_buffer(&self.pipelines.view, 0, bytemuck::bytes_of(&view));

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let target = frame.texture.create_view(&Default::default());
        let mut pass = passes::begin(&mut encoder, &target, &depth, background);
        self.pipelines.draw(&mut pass, &self.batches);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        !self.lost.load(Ordering::Relaxed)
    }

    /// Gives the depth buffer for this size.
    fn resize(&mut self, [width, height]: [u32; 2]) -> wgpu::TextureView {
        if let Some(depth) =
            self.depth.as_ref().filter(|_| (self.config.width, self.config.height) == (width, height))
        {
            return depth.clone();
        }
        (self.config.width, self.config.height) = (width, height);
        self.surface.configure(&self.device, &self.config);
        let depth = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: DEPTH_FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        self.depth.insert(depth.create_view(&Default::default())).clone()
    }
}
