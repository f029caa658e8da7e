#include "host/io/write/generated_code.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/io/format/strings.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

std::string comment(std::string_view mark, const std::string& text) {
  const std::string clean = without_controls(text, "\n\t");
  std::string lines;
  for (size_t start = 0, end = 0; start < clean.size(); start = end + 1) {
    end = std::min(clean.find('\n', start), clean.size());
    const std::string line = as_valid_utf8(clean.substr(start, end - start));
    lines += fmt::format("{}{}{}\n", mark, line.empty() ? "" : " ", line);
  }
  return lines;
}

std::string names_of(const auto& items, const auto& name_of) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ", ").append(name_of(item));
  return text;
}

}  // namespace

std::string real_literal(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string opening_comment(const SamplerPriors& priors, std::string_view language, std::string_view mark,
                            const std::string& contents) {
  std::string text = fmt::format("Priors for {}, written by pirp {} (format {}). Bounds are in nats.\n\n{}",
                                 language, kVersion, kFormat, contents);
  if (priors.continuous.empty()) text += "There is no density here: " + priors.why_no_density + "\n";
  std::string model = priors.model;
  std::erase(model, '\r');
  if (!model.empty()) text += "\nThe model:\n\n" + model;
  return comment(mark, text);
}

std::string summary(const SamplerPriors::Continuous& prior) {
  constexpr double kSmallestErrorClaimed = 1e-8;  // The fit's own estimate may be as low as 0.
  return fmt::format("{}, in ({}); its log density is within about {:.0e}", prior.title,
                     names_of(prior.table.axes, [](const auto& axis) { return axis.name; }),
                     std::max(prior.table.error, kSmallestErrorClaimed));
}

std::string summary(const SamplerPriors::Discrete& prior) {
  return fmt::format("{} atoms in ({}): {}", prior.weights.size(),
                     names_of(prior.atoms, [](const auto& axis) { return axis.first; }), prior.title);
}

}  // namespace pirp::io
