// A Python module for PyMC: pymc_prior.py, with the priors as its data.
#include <fmt/core.h>

#include "common/invariant.hpp"
#include "export_templates.hpp"
#include "host/io/format/strings.hpp"
#include "host/io/write/generated_code.hpp"

namespace pirp::io {
namespace {

std::string python_string(std::string_view text) {
  std::string literal = "\"";
  for (const wchar_t c : decode_utf8(text).value_or(L"?")) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    literal +=
        plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\U{:08x}", static_cast<unsigned>(c));
  }
  return literal + '"';
}

std::string python_list(const std::vector<double>& values) {
  return "[" + joined(values, real_literal) + "]";
}

std::string python_data(const SamplerPriors& priors) {
  const auto discrete = [](const SamplerPriors::Discrete& prior) {
    const auto axis = [](const auto& named) {
      return python_string(named.first) + ": " + python_list(named.second);
    };
    return fmt::format(R"({{"atoms": {{{}}}, "weights": {}}})", joined(prior.atoms, axis),
                       python_list(prior.weights));
  };
  const auto continuous = [](const SamplerPriors::Continuous& prior) {
    const auto axis = [](const SplineTable::Axis& of) {
      return fmt::format(R"({{"name": {}, "lower": [{}], "upper": [{}], "knots": {}}})",
                         python_string(of.name), joined(of.lower, python_list), joined(of.upper, python_list),
                         python_list(of.knots));
    };
    return fmt::format(R"({{"axes": [{}], "values": {}}})", joined(prior.table.axes, axis),
                       python_list(prior.table.log_density));
  };
  return fmt::format(
      "DATA = {{\n    \"discrete\": [{}],\n    \"continuous\": [{}],\n    \"why_no_density\": {},\n}}",
      joined(priors.discrete, discrete), joined(priors.continuous, continuous),
      python_string(priors.why_no_density));
}

}  // namespace

std::string to_pymc(const SamplerPriors& priors) {
  std::string contents;
  for (size_t k = 0; k < priors.continuous.size(); ++k)
    contents += fmt::format("prior(name, {}) is {}.\n", k, summary(priors.continuous[k]));
  for (size_t k = 0; k < priors.discrete.size(); ++k)
    contents += fmt::format("atoms({}) has {}\n", k, summary(priors.discrete[k]));
  constexpr std::string_view kPlaceholder = "DATA = {}";
  std::string code(kPymcPrior);
  const size_t at = code.find(kPlaceholder);
  invariant(at != std::string::npos, "the PyMC template has a place for its data");
  code.replace(at, kPlaceholder.size(), python_data(priors));
  return opening_comment(priors, "PyMC", "#", contents) + "\n" + code;
}

}  // namespace pirp::io
