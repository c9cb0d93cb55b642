#include "storage/envelope.h"

#include <algorithm>
#include <array>

#include "storage/records.h"
#include "tcakit/model.h"

namespace tcakit {
namespace {

constexpr std::string_view magic = "\x89TCAKIT\n";
constexpr std::size_t checksum_bytes = 4;

// CRC-32 as in zlib and PNG, so that any language can check a file.
std::uint32_t checksum(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t value = byte;
      for (int bit = 0; bit < 8; ++bit) value = (value >> 1) ^ ((value & 1) * 0xedb88320);
      remainders[byte] = value;
    }
    return remainders;
  }();
  std::uint32_t value = 0xffffffff;
  for (const char byte : bytes) {
    value = (value >> 8) ^ table[(value ^ static_cast<unsigned char>(byte)) & 0xff];
  }
  return ~value;
}

// Memory follows what the file holds, not what its header claims.
std::string read_file(const std::string& path) {
  const File file = open_to_read(path);
  std::string bytes;
  const auto read_up_to = [&](std::size_t size) {
    while (bytes.size() < size && std::feof(file.get()) == 0) {
      const std::size_t held = bytes.size();
      bytes.resize(std::min(size, 2 * held + 4096));
      bytes.resize(held + std::fread(&bytes[held], 1, bytes.size() - held, file.get()));
      check_call(std::ferror(file.get()) == 0);
    }
  };
  read_up_to(header_bytes);
  read_up_to(sealed_size(bytes) + 1);
  return bytes;
}

}  // namespace

std::string seal(std::string_view payload, std::uint32_t version) {
  Writer writer;
  writer.bytes.reserve(header_bytes + payload.size() + checksum_bytes);
  writer.bytes += magic;
  writer.field(version);
  writer.field(static_cast<std::uint64_t>(payload.size()));
  writer.bytes += payload;
  writer.field(checksum(writer.bytes));
  return std::move(writer.bytes);
}

std::size_t sealed_size(std::string_view header) {
  require<FormatError>(header.substr(0, magic.size()) == magic.substr(0, header.size()),
                       "this is not a tcakit model: the magic number is wrong");
  require<FormatError>(header.size() >= header_bytes, "the model is truncated: it has ",
                       header.size(), " bytes, less than a header");
  Reader reader(header.substr(magic.size()));
  std::uint32_t version = 0;
  std::uint64_t payload = 0;
  reader.field(version);
  reader.field(payload);
  require<FormatError>(version <= format_version, "the model has format version ", version,
                       ", newer than version ", format_version, " of this release; upgrade tcakit");
  require<FormatError>(version > 0 && payload < std::uint64_t{1} << 62,
                       "the model is damaged: its header is impossible");
  return header_bytes + payload + checksum_bytes;
}

Sealed unseal(std::string_view bytes) {
  const std::size_t size = sealed_size(bytes);
  require<FormatError>(bytes.size() >= size, "the model is truncated: it has ", bytes.size(),
                       " of ", size, " bytes");
  require<FormatError>(bytes.size() == size, "the model is damaged: bytes follow its end");
  std::uint32_t stored = 0;
  Reader(bytes.substr(size - checksum_bytes)).field(stored);
  require<FormatError>(stored == checksum(bytes.substr(0, size - checksum_bytes)),
                       "the model is damaged: its checksum does not match");
  Sealed sealed{0, bytes.substr(header_bytes, size - header_bytes - checksum_bytes)};
  Reader(bytes.substr(magic.size())).field(sealed.version);
  return sealed;
}

void Model::save(const std::string& path) const {
  try {
    replace_file(path, to_bytes());
  } catch (const std::system_error& error) {
    throw FileError(text("cannot save ", path, ": ", error.code().message()), error.code());
  }
}

Model Model::load(const std::string& path) {
  try {
    return from_bytes(read_file(path));
  } catch (const std::system_error& error) {
    throw FileError(text("cannot read ", path, ": ", error.code().message()), error.code());
  } catch (const FormatError& error) {
    throw FormatError(text(path, ": ", error.what()));
  }
}

}  // namespace tcakit
