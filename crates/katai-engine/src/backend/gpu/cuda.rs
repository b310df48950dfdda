//! NVIDIA GPUs: f16 products by cuBLAS, Katai's own kernels around them, and one CUDA graph for each recurring tape.
//!
//! It uses candle's CUDA layer, cudarc, which finds the libraries at run time. So it needs no toolkit to build.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Arc;

use cudarc::cublas::sys::{cublasComputeType_t, cublasGemmAlgo_t, cublasOperation_t, cudaDataType};
use cudarc::cublas::{self, CudaBlas};
use cudarc::driver::sys::{CUdeviceptr, CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{self, CudaContext, CudaFunction, CudaGraph, CudaSlice, CudaStream};
use cudarc::driver::{DevicePtr, DeviceRepr, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::{self, CompileOptions};

use super::{Driver, Launch, Sizes, Step, narrowed};
use crate::{Error, Result};

const KERNELS: [(Step, &str); 7] = [
    (Step::Select, "select_rows"),
    (Step::Add, "add"),
    (Step::Norm, "layer_norm"),
    (Step::Activate, "activate"),
    (Step::Rotate, "rotate"),
    (Step::Attend32, "attend32"),
    (Step::Attend64, "attend64"),
];
const BLOCK_THREADS: u32 = 128;
const BLOCK_ROWS: u32 = 4;
/// Without a workspace of its own, cuBLAS would allocate inside each graph.
const WORKSPACE_BYTES: usize = 32 << 20;

// SAFETY: it is plain `repr(C)` data, laid out as in the kernels.
unsafe impl DeviceRepr for Sizes {}

pub struct Cuda {
    pub name: String,
    stream: Arc<CudaStream>,
    blas: CudaBlas,
    kernels: HashMap<Step, CudaFunction>,
    _workspace: CudaSlice<u8>,
}

pub struct Plan {
    launches: Vec<(Launch, [CUdeviceptr; 5])>,
    has_run: bool,
    graph: Option<CudaGraph>,
}

// SAFETY: a graph may be used from any one thread at a time, and a plan is only ever run through `&mut`.
unsafe impl Send for Plan {}

impl From<driver::DriverError> for Error {
    fn from(error: driver::DriverError) -> Self {
        Self::Compute(error.to_string())
    }
}

impl Cuda {
    pub fn open() -> Result<Self, String> {
        if let Some(library) = missing_library() {
            return Err(format!("{library} was not found"));
        }
        Self::start().map_err(|error| error.to_string())
    }

    fn start() -> Result<Self, Box<dyn std::error::Error>> {
        let context = CudaContext::new(0)?;
        let name = context.name()?;
        if context.compute_capability()? < (8, 0) {
            return Err(format!("the {name} is older than compute capability 8.0; try `--device wgpu`").into());
        }
        // SAFETY: everything runs on the one stream, in order, so no event is needed.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream()?;
        let options = CompileOptions { arch: Some("compute_80"), ..CompileOptions::default() };
        let module = context.load_module(nvrtc::compile_ptx_with_opts(include_str!("kernels.cu"), options)?)?;
        let kernels = KERNELS.into_iter().map(|(step, name)| module.load_function(name).map(|kernel| (step, kernel)));
        let kernels = kernels.collect::<Result<_, _>>()?;
        let (blas, workspace) = (CudaBlas::new(stream.clone())?, stream.alloc_zeros::<u8>(WORKSPACE_BYTES)?);
        let address = workspace.device_ptr(&stream).0 as *mut c_void;
        // SAFETY: the workspace is that large, and is dropped after the handle.
        unsafe { cublas::sys::cublasSetWorkspace_v2(*blas.handle(), address, WORKSPACE_BYTES) }.result()?;
        Ok(Self { name, stream, blas, kernels, _workspace: workspace })
    }

    fn enqueue(&self, plan: &Plan) -> Result<()> {
        plan.launches.iter().try_for_each(|(launch, buffers)| match launch.step {
            Step::Product => self.multiply(&launch.sizes, buffers, 0.0, cudaDataType::CUDA_R_16F),
            Step::AddProduct => self.multiply(&launch.sizes, buffers, 1.0, cudaDataType::CUDA_R_32F),
            _ => self.launch(launch, buffers),
        })
    }

    fn launch(&self, launch: &Launch, buffers: &[CUdeviceptr; 5]) -> Result<()> {
        let [x, y] = launch.attention_grid().unwrap_or([launch.sizes.rows / BLOCK_ROWS, 1]);
        let config = LaunchConfig { grid_dim: (x, y, 1), block_dim: (BLOCK_THREADS, 1, 1), shared_mem_bytes: 0 };
        let mut call = self.stream.launch_builder(&self.kernels[&launch.step]);
        for buffer in buffers {
            call.arg(buffer);
        }
        // SAFETY: every kernel takes these arguments, and `Gpu` sized and padded the buffers for this launch.
        unsafe { call.arg(&launch.sizes).launch(config) }?;
        Ok(())
    }

    /// `out = input × weightᵀ + keep · out`. cuBLAS reads rows as columns, so it is asked for the transpose.
    fn multiply(&self, sizes: &Sizes, buffers: &[CUdeviceptr; 5], keep: f32, out_type: cudaDataType) -> Result<()> {
        let [out, input, weight, ..] = buffers.map(|address| address as *mut c_void);
        let [rows, width, depth] = [sizes.rows, sizes.width, sizes.depth].map(|size| size as i32);
        let one = 1.0_f32;
        // SAFETY: `Gpu` sized and padded the buffers for this launch.
        let result = unsafe {
            cublas::result::gemm_ex(
                *self.blas.handle(),
                cublasOperation_t::CUBLAS_OP_T,
                cublasOperation_t::CUBLAS_OP_N,
                width,
                rows,
                depth,
                (&raw const one).cast(),
                weight,
                cudaDataType::CUDA_R_16F,
                depth,
                input,
                cudaDataType::CUDA_R_16F,
                depth,
                (&raw const keep).cast(),
                out,
                out_type,
                width,
                cublasComputeType_t::CUBLAS_COMPUTE_32F,
                cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )
        };
        result.map_err(|error| Error::Compute(error.to_string()))
    }

    fn capture(&self, plan: &Plan) -> Result<Option<CudaGraph>> {
        self.stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
        let enqueued = self.enqueue(plan);
        let graph = self.stream.end_capture(CUgraphInstantiate_flags(0));
        enqueued.and(graph.map_err(Error::from))
    }
}

/// cudarc panics on first use of a library that is not there. A build with candle's kernels links them all.
fn missing_library() -> Option<&'static str> {
    #[cfg(not(feature = "cuda"))]
    {
        type IsPresent = unsafe fn() -> bool;
        let libraries = [
            ("NVIDIA's driver", driver::sys::is_culib_present as IsPresent),
            ("the cuBLAS library of CUDA 12 or 13", cublas::sys::is_culib_present),
            ("the NVRTC library of CUDA 12 or 13", nvrtc::sys::is_culib_present),
        ];
        // SAFETY: this loads NVIDIA's own libraries, which are made to be loaded so.
        libraries.into_iter().find(|(_, is_present)| !unsafe { is_present() }).map(|(name, _)| name)
    }
    #[cfg(feature = "cuda")]
    None
}

impl Driver for Cuda {
    type Buffer = CudaSlice<u8>;
    type Plan = Plan;
    const NARROW: bool = true;

    fn arrange(weight: &[f32], _inputs: usize) -> Vec<u8> {
        narrowed(weight)
    }

    fn allocate(&self, bytes: usize) -> Result<CudaSlice<u8>> {
        Ok(self.stream.alloc_zeros(bytes)?)
    }

    fn write(&self, buffer: &CudaSlice<u8>, offset: usize, bytes: &[u8]) -> Result<()> {
        self.stream.context().bind_to_thread()?;
        let (address, _) = buffer.slice(offset..offset + bytes.len()).view_ptr(&self.stream);
        // SAFETY: the range was just checked, and ordinary host memory has been read by the time the call returns.
        Ok(unsafe { driver::result::memcpy_htod_async(address, bytes, self.stream.cu_stream()) }?)
    }

    fn plan(&self, tape: &[Launch], buffers: &[&CudaSlice<u8>]) -> Result<Plan> {
        let address = |id: Option<usize>| id.map_or(0, |id| buffers[id].device_ptr(&self.stream).0);
        let launches = tape.iter().map(|launch| (*launch, launch.buffers().map(address))).collect();
        Ok(Plan { launches, has_run: false, graph: None })
    }

    fn run(&self, plan: &mut Plan, result: &CudaSlice<u8>, count: usize) -> Result<Vec<f32>> {
        self.stream.context().bind_to_thread()?;
        // A graph pays only if it is used again, and cuBLAS loads its kernels on first use, which cannot be captured.
        if plan.has_run && plan.graph.is_none() {
            plan.graph = self.capture(plan)?;
        }
        plan.has_run = true;
        match &plan.graph {
            Some(graph) => graph.launch()?,
            None => self.enqueue(plan)?,
        }
        let bytes = self.stream.clone_dtoh(&result.slice(..4 * count))?;
        self.stream.synchronize()?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }
}
