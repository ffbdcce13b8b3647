# One Criterion program for each directory of the source, sharing the helpers in support/.
# Within a program every .timeout must be the same: with mixed ones Criterion 2.4 leaks memory,
# which fails the sanitizer run.
pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion jansson)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC dynode_internal PkgConfig::criterion)
list(JOIN DYNODE_DIRECTORIES "|" directories)
set_source_files_properties(cli/test_architecture.c PROPERTIES
  COMPILE_DEFINITIONS DN_DIRECTORIES="${directories}")
target_compile_definitions(test_support PUBLIC
  DN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" DN_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(test_support PUBLIC -Wno-psabi) # a test emulates wider vectors

foreach(directory ${DYNODE_DIRECTORIES} stored)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/test_*.c)
  # These suites repeat, with long fits, code that other suites run under the sanitizers.
  if(DYNODE_SANITIZE)
    list(FILTER sources EXCLUDE REGEX "cli/test_(manual|device_behaviour|reservoir_training)\\.c$")
  endif()
  if(sources)
    add_executable(test_${directory} ${sources})
    target_link_libraries(test_${directory} PRIVATE test_support)
    add_dependencies(test_${directory} dynode)
    add_test(NAME ${directory} COMMAND test_${directory})
  endif()
endforeach()

if(DYNODE_MPI AND MPIEXEC_EXECUTABLE)
  set_source_files_properties(cli/test_batch_fit.c PROPERTIES
    COMPILE_DEFINITIONS DN_MPIEXEC="${MPIEXEC_EXECUTABLE}")
endif()

add_executable(fit_and_export install/consumer/fit_and_export.c)
target_link_libraries(fit_and_export PRIVATE dynode_options dynode::dynode)

# Compiled here only to be checked; `./run fuzz` links them with libFuzzer.
file(GLOB harnesses CONFIGURE_DEPENDS fuzz/*.c)
add_library(fuzz_harnesses OBJECT ${harnesses})
target_link_libraries(fuzz_harnesses PRIVATE dynode_options)
