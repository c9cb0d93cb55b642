# What every object of the library is compiled with, and so must be any test of its insides.
add_library(tcakit_internal INTERFACE)
target_compile_features(tcakit_internal INTERFACE cxx_std_17)
target_include_directories(tcakit_internal INTERFACE src)
target_include_directories(tcakit_internal SYSTEM INTERFACE "${TCAKIT_EIGEN_DIR}")
# Under another name, this Eigen cannot meet a host's, whatever its version and flags.
target_compile_definitions(tcakit_internal INTERFACE Eigen=tcakit_eigen EIGEN_DONT_PARALLELIZE
                                                     EIGEN_MPL2_ONLY)
target_compile_options(tcakit_internal INTERFACE -Wall -Wextra -fno-math-errno)
if(WIN32)
  # Unoptimised, Eigen's templates make more sections than a plain object file can hold.
  target_compile_options(tcakit_internal INTERFACE ${TCAKIT_UNALIGNED_MOVES} -Wa,-mbig-obj)
endif()

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "simd/loops\\.cpp$")
# A subfolder that is named after a system is compiled only for that system.
if(WIN32)
  set(other_systems "posix|linux|macos")
elseif(APPLE)
  set(other_systems "linux|windows")
else()
  set(other_systems "macos|windows")
endif()
list(FILTER sources EXCLUDE REGEX "/(${other_systems})/[^/]+$")
add_library(tcakit ${sources})
add_library(tcakit::tcakit ALIAS tcakit)
target_compile_features(tcakit PUBLIC cxx_std_17)
target_include_directories(tcakit PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(tcakit PRIVATE $<BUILD_INTERFACE:tcakit_internal>)
target_compile_definitions(
  tcakit PRIVATE TCAKIT_VERSION="${PROJECT_VERSION}"
                 TCAKIT_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
set_target_properties(tcakit PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION
                                        ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# A host that names no build type would otherwise get a library some fifty times slower.
target_compile_options(tcakit PRIVATE "$<$<STREQUAL:$<CONFIG>,>:-O3;-DNDEBUG>")

# One unit for each folder: Eigen's templates are then compiled a few times, not forty.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(tcakit PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    get_filename_component(folder "${source}" DIRECTORY)
    get_filename_component(folder "${folder}" NAME)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endif()

function(tcakit_add_loops isa)
  add_library(tcakit_${isa} OBJECT src/simd/loops.cpp)
  target_link_libraries(tcakit_${isa} PRIVATE tcakit_internal)
  target_compile_definitions(tcakit_${isa} PRIVATE TCAKIT_ISA_NAME="${isa}"
                                                   TCAKIT_ISA_TABLE=${isa}_table)
  target_compile_options(tcakit_${isa} PRIVATE -O3 -ffp-contract=fast ${ARGN})
  target_sources(tcakit PRIVATE $<TARGET_OBJECTS:tcakit_${isa}>)
endfunction()

tcakit_add_loops(baseline)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" TCAKIT_ON_X86)
if(TCAKIT_ON_X86)
  tcakit_add_loops(avx2 -mavx2 -mfma)
  tcakit_add_loops(avx512 -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
  target_compile_definitions(tcakit PRIVATE TCAKIT_X86_TABLES)
endif()

if(TCAKIT_OPENMP AND NOT TCAKIT_OWN_THREADS)
  find_package(OpenMP COMPONENTS CXX)
endif()
if(TCAKIT_OPENMP AND TCAKIT_OWN_THREADS)
  target_compile_definitions(tcakit PRIVATE TCAKIT_OWN_THREADS)
  target_link_libraries(tcakit PRIVATE -pthread)
elseif(TCAKIT_OPENMP AND OpenMP_CXX_FOUND AND WIN32)
  # The imported target names libgomp's DLL. With the flag, a host that links with -static gets
  # the static library.
  target_compile_options(tcakit PRIVATE -fopenmp)
  target_link_libraries(tcakit PRIVATE -fopenmp)
  set(TCAKIT_HAS_MINGW_OPENMP ON PARENT_SCOPE)
elseif(TCAKIT_OPENMP AND OpenMP_CXX_FOUND)
  target_link_libraries(tcakit PRIVATE OpenMP::OpenMP_CXX)
  if(NOT BUILD_SHARED_LIBS)
    set(TCAKIT_HOST_LINKS_OPENMP ON PARENT_SCOPE)
  endif()
else()
  target_link_libraries(tcakit PRIVATE -pthread)
  message(WARNING "tcakit: building without OpenMP, so the library is single-threaded")
endif()
