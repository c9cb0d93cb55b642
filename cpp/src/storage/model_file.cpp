#include <algorithm>

#include "base/check.h"
#include "storage/envelope.h"
#include "storage/files.h"
#include "tcakit/model.h"

namespace tcakit {
namespace {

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
