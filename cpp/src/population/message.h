#pragma once

// Values as bytes, for the way between a fit and its chunks. Nothing stores these bytes.

#include <cstring>
#include <string_view>

#include "base/check.h"
#include "base/matrix.h"
#include "tcakit/options.h"

namespace tcakit {

// Writes or reads numbers, lists, matrices, and any record whose `fields(message)` names its parts.
class Message {
 public:
  // The bytes must outlive the message.
  explicit Message(std::string_view bytes) : is_reading_(true), unread_(bytes) {}

  template <class... Parts>
  static std::string write(Parts... parts) {
    Message message;
    message(parts...);
    return std::move(message.written_);
  }

  template <class Part>
  Part read() {
    Part part{};
    carry(part);
    return part;
  }

  template <class... Parts>
  void operator()(Parts&... parts) {
    (carry(parts), ...);
  }

 private:
  Message() = default;

  template <class Part>
  void carry(Part& part) {
    if constexpr (std::is_trivially_copyable_v<Part>) {
      carry_values(&part, 1);
    } else {
      part.fields(*this);
    }
  }

  template <class Value>
  void carry(std::vector<Value>& list) {
    list.resize(carry_size(length(list)));
    if constexpr (std::is_trivially_copyable_v<Value>) {
      carry_values(list.data(), length(list));
    } else {
      for (Value& value : list) carry(value);
    }
  }

  void carry(std::string& text) {
    text.resize(carry_size(length(text)));
    carry_values(text.data(), length(text));
  }

  // A kernel function stays behind.
  void carry(Options& options) {
    for_each_option([&](const char*, auto member, Range) { carry(options.*member); });
    Kernel& kernel = options.kernel;
    (*this)(kernel.type, kernel.gamma, kernel.degree, kernel.coef0);
  }

  template <int rows, int cols, int order>
  void carry(Eigen::Matrix<double, rows, cols, order>& matrix) {
    Index height = matrix.rows();
    Index width = matrix.cols();
    (*this)(height, width);
    require_room(real(height) * real(width));
    matrix.resize(height, width);
    carry_values(matrix.data(), matrix.size());
  }

  void carry(Matrix& matrix) { (*this)(matrix.rows, matrix.cols, matrix.values); }

  void carry(SparseMatrix& matrix) {
    (*this)(matrix.rows, matrix.cols, matrix.offsets, matrix.columns, matrix.values);
  }

  Index carry_size(Index size) {
    carry(size);
    require_room(real(size));
    return size;
  }

  template <class Value>
  void carry_values(Value* values, Index count) {
    static_assert(std::is_trivially_copyable_v<Value>);
    const std::size_t size = sizeof(Value) * count;
    if (size == 0) return;
    if (!is_reading_) {
      written_.append(reinterpret_cast<const char*>(values), size);
      return;
    }
    require_room(static_cast<double>(size));
    std::memcpy(static_cast<void*>(values), unread_.data(), size);
    unread_.remove_prefix(size);
  }

  void require_room(double bytes) const {
    require(!is_reading_ || (bytes >= 0 && bytes <= real(length(unread_))),
            "a question or an answer is cut short, or belongs to another question");
  }

  bool is_reading_ = false;
  std::string_view unread_;
  std::string written_;
};

}  // namespace tcakit
