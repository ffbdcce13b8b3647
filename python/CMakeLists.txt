# The build of a wheel: the library, the command, and the modules generated from the headers.
cmake_minimum_required(VERSION 3.22)
project(dynode_python LANGUAGES C CXX)
find_package(Python REQUIRED COMPONENTS Interpreter)

# A wheel is not relinked when it is installed, so the paths of the dependencies must stay.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_subdirectory(.. library EXCLUDE_FROM_ALL)
# A wheel cannot hold the symbolic links of a versioned library.
set_property(TARGET dynode_shared PROPERTY VERSION)
set_property(TARGET dynode_shared PROPERTY SOVERSION)

set(generated ${PROJECT_BINARY_DIR}/_ffi.py ${PROJECT_BINARY_DIR}/structs.py)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ../include/*.h)
add_custom_command(OUTPUT ${generated} DEPENDS generate_bindings.py ${headers} VERBATIM
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/generate_bindings.py
          ${PROJECT_SOURCE_DIR}/../include ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER})
add_custom_target(dynode_python ALL DEPENDS ${generated} dynode dynode_shared)

install(FILES ${generated} DESTINATION dynode COMPONENT python)
install(TARGETS dynode_shared LIBRARY DESTINATION dynode COMPONENT python)
install(TARGETS dynode RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)

# The loader would satisfy libopenblas.so.0 with NumPy's copy, whose rounding and thread pool differ
# from the command's. A static, hidden copy keeps the results of the two identical.
find_library(DYNODE_STATIC_OPENBLAS libopenblas.a HINTS ${openblas_LIBRARY_DIRS})
find_library(DYNODE_STATIC_LAPACKE liblapacke.a HINTS ${lapacke_LIBRARY_DIRS})
if(DYNODE_STATIC_OPENBLAS AND DYNODE_STATIC_LAPACKE)
  get_target_property(libraries dynode_shared LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "openblas|lapacke")
  set_property(TARGET dynode_shared PROPERTY LINK_LIBRARIES
    ${DYNODE_STATIC_LAPACKE} ${DYNODE_STATIC_OPENBLAS} ${libraries} -l:libgfortran.so.5)
  target_link_options(dynode_shared PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
endif()
