# A host that builds tcakit as a part of itself.
cmake_minimum_required(VERSION 3.18...4.0)
project(host LANGUAGES CXX)
enable_testing()

include(FetchContent)
FetchContent_Declare(tcakit SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../../..")
FetchContent_MakeAvailable(tcakit)
add_subdirectory("${tcakit_SOURCE_DIR}/cpp/examples" examples)
