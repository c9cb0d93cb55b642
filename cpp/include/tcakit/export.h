#pragma once

// The library is compiled with hidden visibility; this marks what a host may link to.
#ifndef TCAKIT_API
#define TCAKIT_API __attribute__((visibility("default")))
#endif
