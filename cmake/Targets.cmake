# The library target, and the functions that each directory's CMakeLists.txt adds to it with.

add_library(dynode_options INTERFACE)
target_include_directories(dynode_options INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(dynode_options INTERFACE _GNU_SOURCE DN_VERSION="${PROJECT_VERSION}")
target_compile_options(dynode_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes
  -Wmissing-prototypes -Wformat=2 -Wvla -Wno-missing-field-initializers
  -fno-math-errno -fno-trapping-math
  $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation> $<$<BOOL:${DYNODE_WERROR}>:-Werror>
  $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed> # `omp simd` is only a hint
  $<$<CONFIG:>:-O3>) # inside a project that chose no build type
target_link_libraries(dynode_options INTERFACE OpenMP::OpenMP_C m)
if(DYNODE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(dynode_options INTERFACE ${sanitizers})
  target_link_options(dynode_options INTERFACE ${sanitizers})
endif()

# Every function, for the command and the tests. Libraries.cmake makes the public libraries of it.
add_library(dynode_internal STATIC)
target_link_libraries(dynode_internal PUBLIC dynode_options)

# Adds the C files in and below the current directory to the library.
function(dynode_sources)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "\\.simd\\.c$")
  target_sources(dynode_internal PRIVATE ${sources})
endfunction()

# Links the library with pkg-config modules.
function(dynode_requires)
  foreach(module ${ARGN})
    pkg_check_modules(${module} REQUIRED IMPORTED_TARGET GLOBAL ${module})
    target_link_libraries(dynode_internal PUBLIC PkgConfig::${module})
  endforeach()
endfunction()

# Links the library with a C library that has no pkg-config module.
function(dynode_requires_library name)
  find_library(DYNODE_LIBRARY_${name} ${name} REQUIRED)
  target_link_libraries(dynode_internal PUBLIC ${DYNODE_LIBRARY_${name}})
endfunction()

set(DYNODE_ISAS plain)
set(DYNODE_FLAGS_avx2 -mavx2 -mfma)
set(DYNODE_FLAGS_avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND DYNODE_ISAS avx2 avx512)
endif()

# Compiles a *.simd.c file once for each instruction set and each variant, such as f32_lanes. The
# file sees DN_VARIANT (f32_lanes_avx2), and DN_FLOAT and DN_SINGLE_INSTANCE as 0 or 1.
function(dynode_simd_source source)
  get_filename_component(stem ${source} NAME_WE)
  foreach(isa ${DYNODE_ISAS})
    foreach(variant ${ARGN})
      set(target dynode_${stem}_${variant}_${isa})
      string(COMPARE EQUAL ${variant} f32_single float_single)
      string(COMPARE EQUAL ${variant} f32_lanes float_lanes)
      string(COMPARE EQUAL ${variant} f64_single double_single)
      add_library(${target} OBJECT ${source})
      target_link_libraries(${target} PRIVATE dynode_options)
      target_compile_options(${target} PRIVATE ${DYNODE_FLAGS_${isa}} -ffp-contract=fast
        "$<$<C_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure;-fno-tree-loop-distribute-patterns>")
      target_compile_definitions(${target} PRIVATE DN_VARIANT=${variant}_${isa}
        DN_FLOAT=$<OR:${float_single},${float_lanes}>
        DN_SINGLE_INSTANCE=$<OR:${float_single},${double_single}>)
      target_sources(dynode_internal PRIVATE $<TARGET_OBJECTS:${target}>)
    endforeach()
  endforeach()
endfunction()

# Makes a file's bytes available to C as an initialiser list with a closing zero:
#   static const char text[] = {
#   #include "runtime/runtime.inc.bytes"
#   };
function(dynode_embed)
  foreach(path ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
    file(READ ${PROJECT_SOURCE_DIR}/${path} hex HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${path}.bytes CONTENT "${bytes}0\n")
  endforeach()
endfunction()
