dynode_sources()
# Debian's plain "hdf5" module may point at the MPI build, which must not be mixed with the serial.
pkg_search_module(hdf5 REQUIRED IMPORTED_TARGET GLOBAL hdf5-serial hdf5)
target_link_libraries(dynode_internal PUBLIC PkgConfig::hdf5)
dynode_requires_library(csv)
dynode_requires(icu-i18n icu-uc matio sndfile kissfft-float)
dynode_requires(zlib libzip expat libgsf-1 blosc liblzf libxxhash)

# fast_float is a header-only C++ library. Built with these options it needs no C++ runtime, so
# that C programs still link with libdynode.
find_package(FastFloat REQUIRED)
add_library(dynode_number_parse OBJECT number_parse.cpp)
target_link_libraries(dynode_number_parse PRIVATE FastFloat::fast_float)
target_include_directories(dynode_number_parse PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(dynode_number_parse PRIVATE -O3 -Wall -Wextra -fno-exceptions -fno-rtti
  -fvisibility=hidden $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
target_sources(dynode_internal PRIVATE $<TARGET_OBJECTS:dynode_number_parse>)
