# A project that uses dynode: the installed one or, if DYNODE_URL is given, one that it fetches.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

if(DYNODE_URL)
  include(FetchContent)
  FetchContent_Declare(dynode GIT_REPOSITORY ${DYNODE_URL} GIT_TAG ${DYNODE_TAG})
  FetchContent_MakeAvailable(dynode)
else()
  find_package(dynode 0.2 REQUIRED)
endif()

add_executable(with_shared fit_and_export.c)
target_link_libraries(with_shared PRIVATE dynode::dynode)
add_executable(with_static fit_and_export.c)
target_link_libraries(with_static PRIVATE dynode::static)
file(GENERATE OUTPUT command.txt CONTENT $<TARGET_FILE:dynode::command>)
