//! Any GPU, through Vulkan, Metal or Direct3D 12, with no toolkit installed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use futures::executor::block_on;
use wgpu::{BindingType, Buffer, BufferBindingType, BufferUsages};

use super::{Driver, Launch, Step};
use crate::{Error, Result};

const PRODUCT_TILE: usize = 128;
type Constants = &'static [(&'static str, f64)];
/// Each step's entry point.
const KERNELS: [(Step, &str, Constants); 9] = [
    (Step::Select, "select_rows", &[]),
    (Step::Add, "add", &[]),
    (Step::Norm, "norm", &[]),
    (Step::Product, "product", &[]),
    (Step::AddProduct, "product", &[("ADDS", 1.0)]),
    (Step::Activate, "activate", &[]),
    (Step::Rotate, "rotate", &[]),
    (Step::Attend32, "attend", &[("HEAD", 8.0)]),
    (Step::Attend64, "attend", &[("HEAD", 16.0)]),
];
/// A write this large is sent at once, so that loading does not hold a second copy of the model.
const LARGE_WRITE: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adapters {
    Hardware,
    Any,
}

pub struct Wgpu {
    pub name: String,
    device: wgpu::Device,
    queue: wgpu::Queue,
    layout: wgpu::BindGroupLayout,
    pipelines: HashMap<Step, wgpu::ComputePipeline>,
    /// Stands in for the inputs that a kernel does not take.
    nothing: Buffer,
    /// wgpu reports errors on the side. The first is the cause of the rest.
    error: Arc<Mutex<Option<String>>>,
}

pub struct Dispatch {
    step: Step,
    bindings: wgpu::BindGroup,
    grid: [u32; 2],
}

impl Wgpu {
    pub fn open(adapters: Adapters) -> Result<Self, String> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let wanted = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = block_on(instance.request_adapter(&wanted));
        let adapter = adapter.map_err(|_| "no GPU with a Vulkan, Metal or Direct3D 12 driver was found")?;
        let info = adapter.get_info();
        if adapters == Adapters::Hardware && info.device_type == wgpu::DeviceType::Cpu {
            return Err(format!("{} only imitates a GPU", info.name));
        }
        let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = block_on(adapter.request_device(&wanted)).map_err(|error| error.to_string())?;
        let error = Arc::new(Mutex::new(None));
        let reported = error.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            reported.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error.to_string());
        }));
        let layout = bind_group_layout(&device);
        let (pipelines, nothing) = (pipelines(&device, &layout), buffer(&device, 16, BufferUsages::STORAGE));
        let opened = Self { name: info.name, device, queue, layout, pipelines, nothing, error };
        opened.take_error().map_or(Ok(opened), Err)
    }

    fn take_error(&self) -> Option<String> {
        self.error.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn checked<T>(&self, value: T) -> Result<T> {
        self.take_error().map_or(Ok(value), |error| Err(Error::Compute(error)))
    }
}

fn buffer(device: &wgpu::Device, bytes: usize, usage: BufferUsages) -> Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size: bytes as u64, usage, mapped_at_creation: false })
}

fn bind_group_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let [output, input] = [false, true].map(|read_only| BufferBindingType::Storage { read_only });
    let kinds = [output, input, input, input, input, BufferBindingType::Uniform];
    let entry = |(ty, binding)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let entries: Vec<_> = kinds.into_iter().zip(0..).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn pipelines(device: &wgpu::Device, layout: &wgpu::BindGroupLayout) -> HashMap<Step, wgpu::ComputePipeline> {
    // SAFETY: every loop in the kernels is counted, and `Gpu` sizes and pads each buffer for the launch that uses it.
    // The checks would stop the driver from unrolling the inner loops.
    let module = unsafe {
        device.create_shader_module_trusted(wgpu::include_wgsl!("kernels.wgsl"), wgpu::ShaderRuntimeChecks::unchecked())
    };
    let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(layout)], ..Default::default() };
    let layout = device.create_pipeline_layout(&layout);
    let pipeline = |entry, constants| {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(&layout),
            module: &module,
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants,
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        })
    };
    KERNELS.into_iter().map(|(step, entry, constants)| (step, pipeline(entry, constants))).collect()
}

fn grid(launch: &Launch) -> [u32; 2] {
    launch.attention_grid().unwrap_or(match launch.step {
        Step::Product | Step::AddProduct => {
            [launch.sizes.width, launch.sizes.rows].map(|size| size.div_ceil(PRODUCT_TILE as u32))
        }
        _ => [launch.sizes.rows, 1],
    })
}

fn failed(error: impl ToString) -> Error {
    Error::Compute(error.to_string())
}

impl Driver for Wgpu {
    type Buffer = Buffer;
    type Plan = Vec<Dispatch>;
    const NARROW: bool = false;

    fn arrange(weight: &[f32], inputs: usize) -> Vec<u8> {
        let stride = (weight.len() / inputs).next_multiple_of(PRODUCT_TILE);
        let mut transposed = vec![0.0_f32; inputs * stride];
        // Sixteen outputs at a time fill whole cache lines.
        for (block, rows) in weight.chunks(16 * inputs).enumerate() {
            for (input, out) in transposed.chunks_mut(stride).enumerate() {
                out[16 * block..].iter_mut().zip(rows.chunks(inputs)).for_each(|(out, row)| *out = row[input]);
            }
        }
        bytemuck::cast_slice(&transposed).into()
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
        self.checked(buffer(&self.device, bytes, usage))
    }

    fn write(&self, buffer: &Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        self.queue.write_buffer(buffer, offset as u64, bytes);
        if bytes.len() >= LARGE_WRITE {
            self.queue.submit([]);
        }
        self.checked(())
    }

    fn plan(&self, tape: &[Launch], buffers: &[&Buffer]) -> Result<Vec<Dispatch>> {
        let spacing = self.device.limits().min_uniform_buffer_offset_alignment as usize;
        let mut sizes = vec![0; tape.len() * spacing];
        for (launch, out) in tape.iter().zip(sizes.chunks_mut(spacing)) {
            out[..size_of_val(&launch.sizes)].copy_from_slice(bytemuck::bytes_of(&launch.sizes));
        }
        let uniforms = buffer(&self.device, sizes.len(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        self.queue.write_buffer(&uniforms, 0, &sizes);
        let dispatch = |(index, launch): (usize, &Launch)| {
            let storage = launch.buffers().map(|id| id.map_or(&self.nothing, |id| buffers[id]).as_entire_binding());
            let (offset, size) = ((index * spacing) as u64, wgpu::BufferSize::new(spacing as u64));
            let sizes = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &uniforms, offset, size });
            let resources = storage.into_iter().chain([sizes]).zip(0..);
            let entries: Vec<_> =
                resources.map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
            let bindings = wgpu::BindGroupDescriptor { label: None, layout: &self.layout, entries: &entries };
            Dispatch { step: launch.step, bindings: self.device.create_bind_group(&bindings), grid: grid(launch) }
        };
        self.checked(tape.iter().enumerate().map(dispatch).collect())
    }

    fn run(&self, plan: &mut Vec<Dispatch>, result: &Buffer, count: usize) -> Result<Vec<f32>> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for Dispatch { step, bindings, grid: [x, y] } in plan.iter() {
            pass.set_pipeline(&self.pipelines[step]);
            pass.set_bind_group(0, bindings, &[]);
            pass.dispatch_workgroups(*x, *y, 1);
        }
        drop(pass);
        let readable = buffer(&self.device, 4 * count, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        encoder.copy_buffer_to_buffer(result, 0, &readable, 0, readable.size());
        self.queue.submit([encoder.finish()]);
        let (mapping, mapped) = mpsc::channel();
        readable.map_async(wgpu::MapMode::Read, .., move |result| _ = mapping.send(result));
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(failed)?;
        self.checked(())?;
        mapped.recv().map_err(failed)?.map_err(failed)?;
        Ok(bytemuck::pod_collect_to_vec(&readable.get_mapped_range(..).map_err(failed)?[..]))
    }
}
