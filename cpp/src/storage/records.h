#pragma once

#include <cstring>
#include <map>
#include <optional>
#include <string_view>

#include "base/check.h"
#include "base/matrix.h"

namespace tcakit {

// Little-endian fields, whatever the machine.

template <class T>
constexpr bool is_field = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class T>
using FieldBits =
    std::conditional_t<sizeof(T) == 8, std::uint64_t,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint8_t>>;

class Writer {
 public:
  std::string bytes;

  template <class T, class = std::enable_if_t<is_field<T>>>
  void field(const T& value) {
    FieldBits<T> bits = 0;
    static_assert(sizeof bits == sizeof value);
    std::memcpy(&bits, &value, sizeof bits);
    char little[sizeof bits];
    for (std::size_t i = 0; i < sizeof bits; ++i) little[i] = static_cast<char>(bits >> (8 * i));
    bytes.append(little, sizeof bits);
  }

  template <class List, class Each>
  void list(const List& items, const Each& each) {
    field(static_cast<std::uint64_t>(items.size()));
    for (const auto& item : items) each(item);
  }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  void skip_list(std::size_t item_bytes) {
    const std::uint64_t count = list_length(item_bytes);
    rest_.remove_prefix(count * item_bytes);
  }

  template <class T, class = std::enable_if_t<is_field<T>>>
  void field(T& value) {
    require<FormatError>(rest_.size() >= sizeof value, "the model is damaged: a field is cut off");
    std::uint64_t wide = 0;
    for (std::size_t i = 0; i < sizeof value; ++i) {
      wide |= std::uint64_t{static_cast<unsigned char>(rest_[i])} << (8 * i);
    }
    rest_.remove_prefix(sizeof value);
    require<FormatError>(!std::is_same_v<T, bool> || wide <= 1, "the model is damaged: a flag is ",
                         wide);
    const auto bits = static_cast<FieldBits<T>>(wide);
    std::memcpy(&value, &bits, sizeof value);
  }

  template <class T>
  void field(std::optional<T>& value) {
    bool present = false;
    T held{};
    field(present);
    field(held);
    value = present ? std::optional(held) : std::nullopt;
  }

  // An item that is not a single field takes 8 bytes or more, which bounds what is allocated.
  template <class List, class Each>
  void list(List& items, const Each& each) {
    using Item = typename List::value_type;
    items.resize(list_length(is_field<Item> ? sizeof(Item) : 8));
    for (Item& item : items) each(item);
  }

 private:
  std::uint64_t list_length(std::size_t item_bytes) {
    std::uint64_t count = 0;
    field(count);
    require<FormatError>(count <= rest_.size() / item_bytes, "the model is damaged: a list of ",
                         count, " items cannot fit in it");
    return count;
  }

  std::string_view rest_;
};

// A string, or a vector of single fields.
template <class Archive, class List>
void fields(Archive& archive, List& items) {
  archive.list(items, [&archive](auto& item) { archive.field(item); });
}

// The payload of a version 2 file: named records, in any order. A RecordWriter and a RecordReader
// take the same calls, so the fields of a model are written down once.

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
