# What is installed, and its tarball and .deb. pyproject.toml puts the same files into a wheel.
add_custom_target(product DEPENDS gemmscope_command gs_shim)
install(TARGETS gemmscope_command gs_shim)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
# `gemmscope run` puts this folder on PYTHONPATH, so it holds nothing but the plugin.
set(plugin ${PROJECT_SOURCE_DIR}/python/pytest_gemmscope.py)
configure_file(${plugin} ${PROJECT_BINARY_DIR}/gemmscope-python/pytest_gemmscope.py COPYONLY)
install(FILES ${plugin} DESTINATION ${CMAKE_INSTALL_LIBDIR}/gemmscope-python)
if(SKBUILD)
  # For the wheel's entry point.
  install(FILES ${plugin} DESTINATION ${SKBUILD_PLATLIB_DIR} COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
# The notices of the libraries that are linked in, where the distribution has them.
foreach(library jansson xxhash uthash zlib)
  get_target_property(package ${library} GS_PACKAGE)
  install(FILES ${${library}_INCLUDE}/../share/doc/${package}/copyright
    DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${library} OPTIONAL)
endforeach()

# The command prints its own man page.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT gemmscope.1
    COMMAND gemmscope_command --manual > gemmscope.1 DEPENDS gemmscope_command)
  add_custom_target(manual ALL DEPENDS gemmscope.1)
  add_dependencies(product manual)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gemmscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES completion/gemmscope.bash DESTINATION ${data}/bash-completion/completions
  RENAME gemmscope)
install(FILES completion/gemmscope.zsh DESTINATION ${data}/zsh/site-functions RENAME _gemmscope)
install(FILES completion/gemmscope.fish DESTINATION ${data}/fish/vendor_completions.d)

# The header, for find_package and pkg-config. Both find it wherever the installation is moved.
add_library(gemmscope INTERFACE)
target_include_directories(gemmscope INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(FILES ../include/gemmscope.h TYPE INCLUDE)
install(TARGETS gemmscope EXPORT gemmscope-config)
install(EXPORT gemmscope-config NAMESPACE gemmscope:: DESTINATION ${data}/cmake/gemmscope)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(gemmscope-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gemmscope-config-version.cmake
  DESTINATION ${data}/cmake/gemmscope)
file(RELATIVE_PATH include_folder
  ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(gemmscope.pc.in gemmscope.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gemmscope.pc DESTINATION ${data}/pkgconfig)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME gemmscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The gemmscope project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
if(GEMMSCOPE_GLIBC)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${GEMMSCOPE_GLIBC})")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
include(CPack)
