#include "host/io/write/generated_code.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/invariant.hpp"
#include "host/io/format/strings.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

/// Of a vector, only the first component and the last.
std::string names_of(const auto& items, const auto& name_of) {
  const auto vector_of = [&](size_t k) {
    const std::string name = name_of(items[k]);
    return name.substr(0, name.find('['));
  };
  std::string text;
  for (size_t k = 0; k < items.size(); ++k) {
    const bool is_inner =
        k > 0 && k + 1 < items.size() && vector_of(k - 1) == vector_of(k) && vector_of(k + 1) == vector_of(k);
    if (is_inner && text.ends_with("...")) continue;
    text.append(k == 0 ? "" : ", ").append(is_inner ? "..." : name_of(items[k]));
  }
  return text;
}

}  // namespace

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

std::string_view section(std::string_view code, std::string_view title) {
  const std::string heading = fmt::format("%% {}\n", title);
  const size_t found = code.find(heading);
  invariant(found != std::string_view::npos, "the template has the section");
  code.remove_prefix(found + heading.size());
  const size_t next = code.find("%% ");
  return next == std::string_view::npos ? code : code.substr(0, code.rfind("\n\n", next) + 1);
}

std::vector<const FormulaProgram*> formulas_of(const SamplerPriors& priors) {
  std::vector<const FormulaProgram*> formulas;
  for (const SamplerPriors::Continuous& prior : priors.continuous) {
    if (const auto* formula = std::get_if<FormulaProgram>(&prior.density)) formulas.push_back(formula);
  }
  return formulas;
}

std::string real_literal(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string opening_comment(const SamplerPriors& priors, std::string_view language, std::string_view mark,
                            const std::string& contents) {
  std::string text = fmt::format("Priors for {}, written by pirp {} (format {}). Bounds are in nats.\n\n{}",
                                 language, kVersion, kFormat, contents);
  if (priors.continuous.empty()) text += "There is no density here: " + priors.why_no_density + "\n";
  if (!priors.why_no_limit.empty())
    text += "Jeffreys' prior stands in, because " + priors.why_no_limit + "\n";
  std::string model = priors.model;
  std::erase(model, '\r');
  if (!model.empty()) text += "\nThe model:\n\n" + model;
  return comment(mark, text);
}

std::string summary(const SamplerPriors::Continuous& prior) {
  constexpr double kSmallestErrorClaimed = 1e-8;  // The fit's own estimate may be as low as 0.
  const auto name_of = [](const auto& parameter) { return parameter.name; };
  if (const auto* formula = std::get_if<FormulaProgram>(&prior.density)) {
    return fmt::format("{}, in ({}); its log density is the formula itself, up to a constant", prior.title,
                       names_of(formula->parameters, name_of));
  }
  const auto& table = std::get<SplineTable>(prior.density);
  return fmt::format("{}, in ({}); its log density is within about {:.0e}{}", prior.title,
                     names_of(table.axes, name_of), std::max(table.error, kSmallestErrorClaimed),
                     prior.is_normalized ? "" : ", up to a constant");
}

std::string summary(const SamplerPriors::Discrete& prior) {
  return fmt::format("{} atoms in ({}): {}", prior.weights.size(),
                     names_of(prior.atoms, [](const auto& axis) { return axis.first; }), prior.title);
}

}  // namespace pirp::io
