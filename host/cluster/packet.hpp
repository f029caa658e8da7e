// What passes between ranks. They run one program on like machines, so numbers go as they lie in memory.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "common/channel_program.hpp"
#include "common/invariant.hpp"
#include "solvers/problem.hpp"

namespace pirp::cluster {

/// Calls visit() on the fields that travel, of each type that is more than its bytes.
template <class T, class Visit>
void for_fields(T& value, Visit&& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Table>) {
    visit(value.width, value.values);
  } else if constexpr (std::is_same_v<Plain, Program>) {
    visit(value.inputs, value.registers, value.constants, value.code, value.outputs);
  } else if constexpr (std::is_same_v<Plain, ChannelProgram>) {
    visit(value.stage, value.cell, value.segments, value.segment_features, value.terms, value.term_features,
          value.positions, value.column_features, value.block_weights, value.factored);
  } else if constexpr (std::is_same_v<Plain, Solution>) {
    visit(value.rows, value.points, value.weights, value.lower);
  } else if constexpr (std::is_same_v<Plain, Prior>) {
    visit(value.atoms, value.rows, value.labels, value.weights);
  } else {
    auto& [first, second] = value;
    visit(first, second);
  }
}

/// Values come out in the order in which they went in.
class Packet {
 public:
  Packet() = default;
  explicit Packet(std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  template <class... Values>
  Packet& put(const Values&... values) {
    (put_one(values), ...);
    return *this;
  }
  template <class... Values>
  void take(Values&... values) {
    (take_one(values), ...);
  }
  template <class T>
  T take() {
    T value{};
    take_one(value);
    return value;
  }

 private:
  /// A span goes in as a vector would.
  template <class T>
  void put_one(const T& value) {
    if constexpr (std::ranges::contiguous_range<T>) {
      put_one(value.size());
      if constexpr (std::is_trivially_copyable_v<std::ranges::range_value_t<T>>) {
        bytes_.append(reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes());
      } else {
        for (const auto& item : value) put_one(item);
      }
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      for_fields(value, [&](const auto&... fields) { put(fields...); });
    }
  }

  template <class T>
  void take_one(T& value) {
    if constexpr (std::ranges::contiguous_range<T>) {
      value.resize(take<std::size_t>());
      if constexpr (std::is_trivially_copyable_v<std::ranges::range_value_t<T>>) {
        copy_out(value.data(), std::span(value).size_bytes());
      } else {
        for (auto& item : value) take_one(item);
      }
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      copy_out(&value, sizeof value);
    } else {
      for_fields(value, [&](auto&... fields) { (take_one(fields), ...); });
    }
  }

  void copy_out(void* into, std::size_t count) {
    invariant(count <= bytes_.size() - taken_, "a packet holds what is taken from it");
    taken_ += bytes_.copy(static_cast<char*>(into), count, taken_);
  }

  std::string bytes_;
  std::size_t taken_ = 0;
};

}  // namespace pirp::cluster
