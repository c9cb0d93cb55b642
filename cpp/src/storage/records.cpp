#include "storage/records.h"

#include <algorithm>

namespace tcakit {

RecordReader::RecordReader(std::string_view payload) {
  for (Reader reader(payload); !reader.at_end();) {
    std::string name;
    Record record{};
    fields(reader, name);
    const auto printable = [](char letter) { return letter > ' ' && letter <= '~'; };
    require<FormatError>(name.size() <= 255 && std::all_of(name.begin(), name.end(), printable),
                         "the model is damaged: a record's name is not a word");
    reader.field(record.type);
    require<FormatError>(record.type <= ItemType::text, "the model is damaged: ", name,
                         " has no known type");
    record.list = reader.rest();
    if (record.type == ItemType::text) {
      std::uint64_t count = 0;
      for (reader.field(count); count > 0; --count) reader.skip_list(1);
    } else {
      reader.skip_list(record.type == ItemType::byte ? 1 : 8);
    }
    record.list.remove_suffix(reader.rest().size());
    require<FormatError>(records_.emplace(name, record).second, "the model is damaged: ", name,
                         " is there twice");
  }
}

std::optional<Reader> RecordReader::take(const std::string& name, ItemType type) {
  const auto found = records_.extract(name);
  if (!found) return std::nullopt;
  require<FormatError>(found.mapped().type == type, "the model is damaged: ", name,
                       " has the wrong type");
  return Reader(found.mapped().list);
}

void RecordReader::finish() const {
  for (const auto& [name, record] : records_) {
    require<FormatError>(name.rfind("options.", 0) == 0 || name.rfind("report.", 0) == 0,
                         "the model holds ", name,
                         ", which only a newer release can use; upgrade tcakit");
  }
}

}  // namespace tcakit
