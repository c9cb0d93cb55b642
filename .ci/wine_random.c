// Polars, like any recent Rust library, takes its random seeds from bcryptprimitives.dll. Windows
// has that library and Wine 8 does not, so .ci/windows builds this one. tcakit does not use it.
#include <windows.h>
// The order matters: this header needs the one above.
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
  return RtlGenRandom(data, (ULONG)size);
}
