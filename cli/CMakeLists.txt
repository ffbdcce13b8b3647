# Each file in commands/ defines cli_NAME_command, and is listed in the generated command_list.inc.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/commands commands/*.c)
list(TRANSFORM commands REPLACE "(.*)\\.c" "CLI_COMMAND(\\1)\n")
list(JOIN commands "" command_list)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/cli/command_list.inc CONTENT "${command_list}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/(demo/|mpi_jobs\\.c)")
pkg_check_modules(cli_libraries REQUIRED IMPORTED_TARGET popt jansson)
add_executable(dynode ${sources})
# The static library defines only the public API.
target_link_libraries(dynode PRIVATE dynode_options dynode_static PkgConfig::cli_libraries)

# The one file that knows of MPI.
add_library(dynode_mpi OBJECT mpi_jobs.c)
target_link_libraries(dynode_mpi PRIVATE dynode_options PkgConfig::cli_libraries)
target_link_libraries(dynode PRIVATE dynode_mpi)
if(DYNODE_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(DYNODE_MPI AND MPI_C_FOUND)
  target_compile_definitions(dynode_mpi PRIVATE DN_HAVE_MPI)
  target_link_libraries(dynode_mpi PRIVATE MPI::MPI_C)
endif()
