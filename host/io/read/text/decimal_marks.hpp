#pragma once

#include <optional>
#include <string_view>

#include "host/io/read/input_file.hpp"

namespace pirp::io {

/// Watches a file's numbers for commas and points that may separate thousands.
class DecimalMarks {
 public:
  explicit DecimalMarks(char separator) : point_may_group_(separator == ';') {}
  void add(std::string_view cell, Index line);
  /// The decimal mark, once numbers that use it need not be added any more.
  [[nodiscard]] std::optional<char> settled() const;
  /// Whether a number has shown that this mark is a decimal one.
  [[nodiscard]] bool is_decimal(char mark) const {
    return !(mark == ',' ? comma_ : point_).always_like_thousands;
  }
  /// Takes the numbers that `other` has seen as its own.
  void merge(const DecimalMarks& other);
  /// Judges its own numbers by those of the whole file too.
  void learn_from(const DecimalMarks& of_file);
  /// Refuses a file in which no number shows which of the two a mark is.
  void check(const InputFile& file) const;

 private:
  struct Sighting {
    std::string_view cell;
    Index line = 0;
    bool always_like_thousands = true;
  };
  bool point_may_group_;
  Sighting comma_, point_;
};

}  // namespace pirp::io
