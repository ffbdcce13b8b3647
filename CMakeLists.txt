cmake_minimum_required(VERSION 3.22)
project(dynode VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Neural-ODE device models from measured traces")

option(DYNODE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(DYNODE_INSTALL "Make the rules to install and to package" ${PROJECT_IS_TOP_LEVEL})
option(DYNODE_MPI "Let the command share work between MPI ranks, if MPI is found" ON)
option(DYNODE_WERROR "Treat warnings as errors" OFF)
option(DYNODE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
include(cmake/Targets.cmake)

# Each directory uses only those before it.
set(DYNODE_DIRECTORIES base autodiff codegen solvers datasets model runtime training physics node
                       analysis export circuits reservoir report cli)
foreach(directory ${DYNODE_DIRECTORIES})
  add_subdirectory(${directory})
endforeach()

include(cmake/Libraries.cmake)
if(DYNODE_INSTALL)
  include(cmake/Install.cmake)
  include(cmake/Package.cmake)
endif()

if(DYNODE_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
