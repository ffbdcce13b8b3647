# What `cmake --install` puts where.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_custom_target(installable ALL DEPENDS dynode dynode_shared dynode_static)

install(TARGETS dynode dynode_shared dynode_static EXPORT dynode
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/dynode TYPE INCLUDE)
install(DIRECTORY notebooks-free-docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/manual)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/dynode)
install(EXPORT dynode NAMESPACE dynode:: FILE dynodeConfig.cmake DESTINATION ${package_directory})
write_basic_package_version_file(dynodeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/dynodeConfigVersion.cmake DESTINATION ${package_directory})

# Relative to the file itself, as the prefix may be chosen at install time.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN DYNODE_LINKED " " linked)
configure_file(cmake/dynode.pc.in dynode.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/dynode.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The command writes these from its own option tables, so it must be able to run here.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT dynode.1 dynode.bash DEPENDS dynode
    COMMAND dynode manual man -o dynode.1
    COMMAND dynode manual bash -o dynode.bash)
  add_custom_target(dynode_manual DEPENDS dynode.1 dynode.bash)
  add_dependencies(installable dynode_manual)
  install(FILES ${PROJECT_BINARY_DIR}/dynode.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/dynode.bash RENAME dynode
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
