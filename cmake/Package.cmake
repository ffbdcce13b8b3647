# The Debian package that `cpack` makes in the build directory.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The dynode authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
  "dynode fits small differential-equation models to I-V and C-V traces, exports
them to firmware and circuit simulators, and runs them as reservoir nodes.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# dpkg-shlibdeps finds the libraries. It would accept an OpenBLAS with a thread pool of its own.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev") # for OSDI and FMU exports
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ngspice, openmpi-bin, bash-completion")
include(CPack)
