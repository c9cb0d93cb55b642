# Sets TCAKIT_EIGEN_DIR, the folder that holds Eigen/Core. In order: the value given, the copy
# that a source archive carries, an installed Eigen 3.4 or later, a download of the pinned release.

if(TCAKIT_EIGEN_DIR)
  return()
endif()

set(TCAKIT_EIGEN_DIR "${PROJECT_SOURCE_DIR}/cpp/third_party/eigen")
if(EXISTS "${TCAKIT_EIGEN_DIR}/Eigen/Core")
  return()
endif()

# With no version: Eigen 5 calls itself incompatible with a request for 3.4.
find_package(Eigen3 QUIET NO_MODULE)
if(Eigen3_FOUND AND Eigen3_VERSION VERSION_GREATER_EQUAL 3.4)
  get_target_property(TCAKIT_EIGEN_DIR Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
  return()
endif()

message(STATUS "tcakit: downloading Eigen; install it, or set TCAKIT_EIGEN_DIR, to build offline")
include(FetchContent)
FetchContent_Declare(
  tcakit_eigen
  URL https://gitlab.com/libeigen/eigen/-/archive/3.4.1/eigen-3.4.1.tar.gz
  URL_HASH SHA256=b93c667d1b69265cdb4d9f30ec21f8facbbe8b307cf34c0b9942834c6d4fdbe2
  SOURCE_SUBDIR Eigen/src) # holds no CMakeLists.txt, so Eigen's own build is not run
FetchContent_MakeAvailable(tcakit_eigen)
set(TCAKIT_EIGEN_DIR "${tcakit_eigen_SOURCE_DIR}")
