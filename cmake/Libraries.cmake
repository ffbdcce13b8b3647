# The shared and the static library: the objects of dynode_internal, showing only the public API.

# What they need, as paths and plain names that also hold outside this build.
get_target_property(dependencies dynode_internal LINK_LIBRARIES)
list(REMOVE_ITEM dependencies dynode_options)
list(FILTER dependencies EXCLUDE REGEX "^::@") # CMake's directory scope markers
set(DYNODE_LINKED)
foreach(dependency ${dependencies})
  if(TARGET ${dependency})
    get_target_property(dependency ${dependency} INTERFACE_LINK_LIBRARIES)
  endif()
  list(APPEND DYNODE_LINKED ${dependency})
endforeach()
list(APPEND DYNODE_LINKED ${OpenMP_C_LIBRARIES} -lm)
list(REMOVE_DUPLICATES DYNODE_LINKED)

# Joined into one object, the files no longer need each other's names, and these can be made local.
set(joined ${PROJECT_BINARY_DIR}/dynode.o)
set(join ${CMAKE_LINKER} -r)
if(NOT CMAKE_LINKER MATCHES "lld")
  list(APPEND join -d) # OpenMP's named locks too; LLVM's linker is dropping this option
endif()
add_custom_command(OUTPUT ${joined} DEPENDS dynode_internal VERBATIM
  COMMAND ${join} --whole-archive $<TARGET_FILE:dynode_internal> -o ${joined}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --keep-global-symbol=dn_* ${joined})
add_custom_target(dynode_joined DEPENDS ${joined})

foreach(kind shared static)
  string(TOUPPER ${kind} type)
  add_library(dynode_${kind} ${type} ${joined})
  add_dependencies(dynode_${kind} dynode_joined)
  set_target_properties(dynode_${kind} PROPERTIES OUTPUT_NAME dynode LINKER_LANGUAGE C)
  target_include_directories(dynode_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(dynode_${kind} PRIVATE ${DYNODE_LINKED})
endforeach()
# Until 1.0, a minor version may change the structs.
set_target_properties(dynode_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set_target_properties(dynode_shared PROPERTIES EXPORT_NAME dynode)
set_target_properties(dynode_static PROPERTIES EXPORT_NAME static)
set_target_properties(dynode PROPERTIES EXPORT_NAME command)
add_library(dynode::dynode ALIAS dynode_shared)
add_library(dynode::static ALIAS dynode_static)
add_executable(dynode::command ALIAS dynode)
