#pragma once

// Little-endian fields, whatever the machine.

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/check.h"

namespace tcakit {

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

}  // namespace tcakit
