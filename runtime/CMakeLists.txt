dynode_sources()
dynode_simd_source(runtime.simd.c f32_lanes f32_single f64_lanes f64_single)
