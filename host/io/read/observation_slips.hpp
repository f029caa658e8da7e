// Slips in a list of observations that would pass for inputs or outputs of their own. Each function throws an
// InputError, and none applies to a column that the user has named under `categories`.
#pragma once

#include <span>
#include <string>

#include "host/io/read/column_table.hpp"
#include "pirp/observations.hpp"

namespace pirp::io {

/// Two spellings of a name, or a word that strayed among numbers.
void refuse_misspelt(const InputFile& file, const Column& column, const ObservedColumn& categories);
/// Such as 01 and 1.
void refuse_equal_numbers(const InputFile& file, const Column& column, std::span<const std::string> names);
/// A row such as "Mean" among inputs that repeat.
void refuse_summary(const InputFile& file, const Column& column, const ObservedColumn& input);

}  // namespace pirp::io
