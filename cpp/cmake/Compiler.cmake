# Enables C++, and stops at once if the compiler cannot build tcakit. The hot loops use the vector
# types of GCC and Clang, which Visual C++ lacks.

function(tcakit_refuse_on_windows reason)
  message(
    FATAL_ERROR
      "tcakit: ${reason}. On Windows, tcakit needs MinGW-w64 GCC 12 or later for x86-64, "
      "with posix threads. Install MSYS2, run 'pacman -S mingw-w64-ucrt-x86_64-gcc' in it, put its "
      "ucrt64/bin folder first on PATH, and build again with Ninja. See docs/platforms.md.")
endfunction()

if(WIN32)
  include(CheckLanguage)
  check_language(CXX)
  if(NOT CMAKE_CXX_COMPILER)
    unset(CMAKE_CXX_COMPILER CACHE) # so that the next run looks again
    tcakit_refuse_on_windows("no working C++ compiler was found")
  endif()
endif()

enable_language(CXX)

if(WIN32)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12
     OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
    tcakit_refuse_on_windows(
      "the compiler is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} for ${bits} bits")
  endif()
  # With the win32 model, a thread's own variables are freed before libgomp has ended its team. A
  # thread that fits and then ends leaves its helpers behind, and the process hangs as it exits.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -v ERROR_VARIABLE tcakit_compiler_settings)
  if(NOT tcakit_compiler_settings MATCHES ": posix")
    tcakit_refuse_on_windows("this GCC does not have the posix thread model")
  endif()
  # GCC puts AVX values on a stack that Windows aligns to only 16 bytes, and then moves them with
  # instructions that need 32 or 64. This makes the assembler use the unaligned instructions.
  set(TCAKIT_UNALIGNED_MOVES -Wa,-muse-unaligned-vector-move)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(${TCAKIT_UNALIGNED_MOVES} TCAKIT_HAS_UNALIGNED_MOVES)
  if(NOT TCAKIT_HAS_UNALIGNED_MOVES)
    tcakit_refuse_on_windows("the assembler is older than binutils 2.38, so AVX code would crash")
  endif()
endif()
