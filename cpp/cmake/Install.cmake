include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tcakit")
install(TARGETS tcakit EXPORT tcakitTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY cpp/include/tcakit TYPE INCLUDE)
install(FILES LICENSE licenses/Eigen-MPL-2.0.txt DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/tcakit")
install(EXPORT tcakitTargets NAMESPACE tcakit:: DESTINATION "${package_dir}")

configure_package_config_file(cpp/cmake/tcakitConfig.cmake.in tcakitConfig.cmake
                              INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(tcakitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/tcakitConfig.cmake"
              "${PROJECT_BINARY_DIR}/tcakitConfigVersion.cmake" DESTINATION "${package_dir}")
