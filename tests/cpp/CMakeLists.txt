find_package(Threads REQUIRED)

function(tcakit_add_test name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE tcakit::tcakit Threads::Threads ${ARGN})
  target_compile_options(${name} PRIVATE -Wall -Wextra ${TCAKIT_UNALIGNED_MOVES})
  add_test(NAME ${name} COMMAND ${name} "${PROJECT_SOURCE_DIR}/tests/models")
endfunction()

if(TCAKIT_TESTS)
  tcakit_add_test(test_api)
  tcakit_add_test(test_predictor)
  tcakit_add_test(test_inputs)
  tcakit_add_test(test_storage)

  # A host with an Eigen of its own, under its own name and with another alignment.
  tcakit_add_test(test_formulas)
  target_include_directories(test_formulas SYSTEM PRIVATE "${TCAKIT_EIGEN_DIR}")
  target_compile_definitions(test_formulas PRIVATE EIGEN_MAX_ALIGN_BYTES=64)
  set(TCAKIT_HOST_FLAGS "" CACHE STRING "Compiler flags of the test that stands for a host")
  target_compile_options(test_formulas PRIVATE ${TCAKIT_HOST_FLAGS})

  # A shared library hides what these call.
  if(NOT BUILD_SHARED_LIBS)
    tcakit_add_test(test_internals tcakit_internal)
    tcakit_add_test(test_solver tcakit_internal)
    tcakit_add_test(test_neighbors tcakit_internal)
  endif()
  if(NOT BUILD_SHARED_LIBS AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    tcakit_add_test(test_containers tcakit_internal)
    # The linker sends the library's allocations to the test.
    tcakit_add_test(test_allocation)
    target_link_options(test_allocation PRIVATE LINKER:--wrap=malloc,--wrap=realloc,--wrap=calloc)
  endif()
endif()

if(TCAKIT_FUZZ)
  add_executable(fuzz_model fuzz_model.cpp)
  target_link_libraries(fuzz_model PRIVATE tcakit::tcakit tcakit_internal -fsanitize=fuzzer)
endif()
