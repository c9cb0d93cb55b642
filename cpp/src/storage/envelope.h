#pragma once

// Magic number, format version and length before the payload; a checksum after it.

#include <cstddef>
#include <string>
#include <string_view>

namespace tcakit {

constexpr std::size_t header_bytes = 20;

std::string seal(std::string_view payload);

// Checks the magic number and the version, and gives the size that the whole should have.
std::size_t sealed_size(std::string_view header);

// Checks everything, and gives the payload.
std::string_view unseal(std::string_view bytes);

}  // namespace tcakit
