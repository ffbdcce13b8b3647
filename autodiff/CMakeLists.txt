dynode_sources()
dynode_simd_source(kernels.simd.c f32_lanes f32_single f64_lanes f64_single)
dynode_requires(openblas)
dynode_requires_library(dnnl)

# The just-in-time compiler's C++ files. Only the encoder, which is Xbyak, needs the C++ runtime.
function(dynode_jit_source name source)
  add_library(dynode_jit_${name} OBJECT ${source})
  target_include_directories(dynode_jit_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_features(dynode_jit_${name} PRIVATE cxx_std_17)
  target_compile_options(dynode_jit_${name} PRIVATE -O2 -Wall -Wextra -fvisibility=hidden
    $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique> ${ARGN})
  target_sources(dynode_internal PRIVATE $<TARGET_OBJECTS:dynode_jit_${name}>)
endfunction()
dynode_jit_source(trace_f32 jit/trace.cpp -fno-exceptions -DDN_FLOAT=1)
dynode_jit_source(trace_f64 jit/trace.cpp -fno-exceptions -DDN_FLOAT=0)
if(avx2 IN_LIST DYNODE_ISAS)
  find_path(DYNODE_XBYAK_DIRECTORY xbyak/xbyak.h REQUIRED)
  dynode_jit_source(x86_encoder jit/x86_encoder.cpp)
  target_include_directories(dynode_jit_x86_encoder SYSTEM PRIVATE ${DYNODE_XBYAK_DIRECTORY})
  set_source_files_properties(jit/jit.c TARGET_DIRECTORY dynode_internal
    PROPERTIES COMPILE_DEFINITIONS DN_HAVE_JIT)
  target_link_libraries(dynode_internal PUBLIC -lstdc++)
endif()
