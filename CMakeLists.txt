cmake_minimum_required(VERSION 3.18...4.0)
project(tcakit VERSION 0.3.0 DESCRIPTION "Transfer Component Analysis" LANGUAGES NONE)
include(cpp/cmake/Compiler.cmake)

option(TCAKIT_OPENMP "Use OpenMP if the compiler has it" ON)
# On macOS a second copy of LLVM's OpenMP, beside scikit-learn's, ends the process or hangs a fork.
option(TCAKIT_OWN_THREADS "Start POSIX threads for each call, in place of OpenMP" ${APPLE})
option(TCAKIT_TESTS "Build the C++ tests" OFF)
option(TCAKIT_FUZZ "Build the fuzz target for the model reader (needs Clang)" OFF)
option(TCAKIT_BENCH "Build the C++ benchmarks" OFF)
option(TCAKIT_PYTHON "Build the Python extension" OFF)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE
   AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cpp/cmake/Eigen.cmake)
add_subdirectory(cpp)

if(TCAKIT_PYTHON)
  add_subdirectory(python/bindings)
else()
  include(cpp/cmake/Install.cmake)
endif()

if(TCAKIT_BENCH)
  add_executable(plumbing bench/speed/plumbing.cpp)
  target_link_libraries(plumbing PRIVATE tcakit::tcakit tcakit_internal)
  add_executable(latency bench/speed/latency.cpp)
  target_link_libraries(latency PRIVATE tcakit::tcakit)
endif()

if(TCAKIT_TESTS OR TCAKIT_FUZZ)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
