#pragma once

// Magic number, format version and length before the payload; a checksum after it.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tcakit {

constexpr std::size_t header_bytes = 20;

constexpr std::uint32_t format_version = 2;

std::string seal(std::string_view payload, std::uint32_t version = format_version);

// Checks the magic number and the version, and gives the size that the whole should have.
std::size_t sealed_size(std::string_view header);

struct Sealed {
  std::uint32_t version;
  std::string_view payload;
};

// Checks everything but the payload's own fields.
Sealed unseal(std::string_view bytes);

}  // namespace tcakit
