// What the code for Stan and the code for PyMC have in common.
#pragma once

#include <string>
#include <string_view>

#include "host/io/write/sampler_priors.hpp"

namespace pirp::io {

/// The shortest text that reads back exactly, and never as an integer.
std::string real_literal(double value);

/// The text of each item, between commas, on lines of a readable length.
std::string joined(const auto& items, const auto& text_of) {
  constexpr size_t kLineLength = 90;
  std::string text;
  size_t line_start = 0;
  for (const auto& item : items) {
    const bool wrap = text.size() - line_start > kLineLength;
    text += text.empty() ? "" : wrap ? ",\n      " : ", ";
    if (wrap) line_start = text.size();
    text += text_of(item);
  }
  return text;
}

/// Any text as lines of a comment, each starting with `mark`.
std::string comment(std::string_view mark, const std::string& text);

/// The lines of a template between the line that ends in "%% TITLE" and the next such line.
std::string_view section(std::string_view code, std::string_view title);

/// The priors that are formulas.
std::vector<const FormulaProgram*> formulas_of(const SamplerPriors& priors);

/// The comment that opens a file: its origin, `contents`, and the model. `mark` starts each line.
std::string opening_comment(const SamplerPriors& priors, std::string_view language, std::string_view mark,
                            const std::string& contents);

/// A prior in words, for that comment.
std::string summary(const SamplerPriors::Continuous& prior);
std::string summary(const SamplerPriors::Discrete& prior);

}  // namespace pirp::io
