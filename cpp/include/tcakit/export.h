#pragma once

// The library is compiled with hidden visibility; this marks what a host may link to.
#ifndef TCAKIT_API
#ifndef _WIN32
#define TCAKIT_API __attribute__((visibility("default")))
#elif defined(tcakit_EXPORTS)  // CMake defines this while it compiles the DLL.
#define TCAKIT_API __declspec(dllexport)
#else
#define TCAKIT_API
#endif
#endif
