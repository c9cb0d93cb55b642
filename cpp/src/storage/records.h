#pragma once

// The payload of a version 2 file: named records, in any order. A RecordWriter and a RecordReader
// take the same calls, so the fields of a model are written down once.

#include <map>

#include "base/matrix.h"
#include "storage/archive.h"

namespace tcakit {

enum class ItemType : std::uint8_t { byte, integer, real, text };

// What a field's values are stored as.
template <class T>
using ItemOf = std::conditional_t<
    std::is_same_v<T, std::string>, std::string,
    std::conditional_t<std::is_floating_point_v<T>, double,
                       std::conditional_t<sizeof(T) == 1, std::uint8_t, std::int64_t>>>;

template <class Item>
constexpr ItemType item_type = std::is_same_v<Item, std::string>    ? ItemType::text
                               : std::is_same_v<Item, double>       ? ItemType::real
                               : std::is_same_v<Item, std::uint8_t> ? ItemType::byte
                                                                    : ItemType::integer;

class RecordWriter {
 public:
  const std::string& bytes() const { return writer_.bytes; }

  // An empty list or an unset value has no record.
  template <class T>
  void field(const std::string& name, const std::vector<T>& values) {
    if (values.empty()) return;
    fields(writer_, name);
    writer_.field(item_type<ItemOf<T>>);
    writer_.list(values, [this](const T& value) {
      if constexpr (std::is_same_v<T, std::string>) {
        fields(writer_, value);
      } else {
        writer_.field(static_cast<ItemOf<T>>(value));
      }
    });
  }

  template <class T>
  void field(const std::string& name, const std::optional<T>& value) {
    if (value) field(name, *value);
  }

  template <class T>
  void field(const std::string& name, const T& value) {
    field(name, std::vector{static_cast<ItemOf<T>>(value)});
  }

 private:
  Writer writer_;
};

class RecordReader {
 public:
  explicit RecordReader(std::string_view payload);

  // A field with no record keeps its value.
  template <class T>
  void field(const std::string& name, std::vector<T>& values) {
    using Item = ItemOf<T>;
    std::optional<Reader> reader = take(name, item_type<Item>);
    if (!reader) return;
    reader->list(values, [&](T& value) {
      if constexpr (std::is_same_v<T, std::string>) {
        fields(*reader, value);
      } else {
        Item item{};
        reader->field(item);
        value = static_cast<T>(item);
        require<FormatError>(!std::is_integral_v<Item> || static_cast<Item>(value) == item,
                             "the model is damaged: ", name, " is out of range");
      }
    });
  }

  template <class T>
  void field(const std::string& name, std::optional<T>& value) {
    if (records_.count(name) > 0) field(name, value.emplace());
  }

  template <class T>
  void field(const std::string& name, T& value) {
    if (records_.count(name) == 0) return;
    std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values;
    field(name, values);
    require<FormatError>(values.size() == 1, "the model is damaged: ", name,
                         " must have one value");
    value = static_cast<T>(values[0]);
  }

  // No list of records can be longer than this.
  Index unread() const { return length(records_); }

  // Refuses any record that was not asked for, unless it only describes the fit.
  void finish() const;

 private:
  struct Record {
    ItemType type;
    std::string_view list;
  };

  std::optional<Reader> take(const std::string& name, ItemType type);

  std::map<std::string, Record> records_;
};

}  // namespace tcakit
