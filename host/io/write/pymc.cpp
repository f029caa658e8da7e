// A Python module for PyMC: pymc_prior.py, with the priors as its data.
#include <fmt/core.h>

#include "export_templates.hpp"
#include "host/io/format/strings.hpp"
#include "host/io/write/formula_printer.hpp"
#include "host/io/write/generated_code.hpp"
#include "host/io/write/pymc_formula.hpp"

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
  return "[" + joined(values, python_number) + "]";
}

std::string python_axes(const std::vector<SplineTable::Axis>& axes) {
  return joined(axes, [](const SplineTable::Axis& of) {
    return fmt::format(R"({{"name": {}, "lower": [{}], "upper": [{}]{}}})", python_string(of.name),
                       joined(of.lower, python_list), joined(of.upper, python_list),
                       of.knots.empty() ? "" : ", \"knots\": " + python_list(of.knots));
  });
}

/// It tells the functions of several formulas apart.
std::string suffix_of(const SamplerPriors& priors, size_t k) {
  return priors.continuous.size() == 1 ? "" : fmt::format("_{}", k);
}

std::string python_formula(const FormulaProgram& program, const std::string& suffix) {
  const auto range = [](const FormulaProgram::Parameter& parameter) {
    return python_list({parameter.low, parameter.high});
  };
  const auto start = [](const FormulaProgram::Parameter& parameter) {
    return python_number(parameter.start);
  };
  return fmt::format(
      R"({{
      "conditions": _conditions{0},
      "information": _information{0},
      "ranges": [{1}],
      "start": [{2}],
      "nested_bounds": [{3}],
      "arrays": {4}}})",
      suffix, joined(program.parameters, range), joined(program.parameters, start),
      python_axes(program.nested_bounds), pymc_arrays(program));
}

std::string python_data(const SamplerPriors& priors) {
  const auto discrete = [](const SamplerPriors::Discrete& prior) {
    const auto axis = [](const auto& named) {
      return python_string(named.first) + ": " + python_list(named.second);
    };
    return fmt::format(R"({{"atoms": {{{}}}, "weights": {}}})", joined(prior.atoms, axis),
                       python_list(prior.weights));
  };
  const auto continuous = [&](const SamplerPriors::Continuous& prior) {
    if (const auto* program = std::get_if<FormulaProgram>(&prior.density))
      return python_formula(*program, suffix_of(priors, &prior - priors.continuous.data()));
    const auto& table = std::get<SplineTable>(prior.density);
    return fmt::format(R"({{"axes": [{}], "values": {}}})", python_axes(table.axes),
                       python_list(table.log_density));
  };
  return fmt::format(
      "DATA = {{\n    \"discrete\": [{}],\n    \"continuous\": [{}],\n    \"why_no_density\": {},\n}}\n",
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
  const std::vector<const FormulaProgram*> formulas = formulas_of(priors);
  std::string code(section(kPymcPrior, "For every prior"));
  const auto add = [&](std::string_view title) { code += section(kPymcPrior, title).substr(1); };
  if (formulas.size() < priors.continuous.size()) add("Tables");
  if (!formulas.empty()) add("Formulas");
  if (uses_kind(formulas, FormulaProgram::Kind::kGuard)) add("Guards");
  if (uses_kind(formulas, FormulaProgram::Kind::kMatrixCall)) add("multi_normal");
  code += '\n';
  for (size_t k = 0; k < priors.continuous.size(); ++k) {
    if (const auto* program = std::get_if<FormulaProgram>(&priors.continuous[k].density))
      code += pymc_formula(*program, suffix_of(priors, k));
  }
  return opening_comment(priors, "PyMC", "#", contents) + "\n" + code + python_data(priors);
}

}  // namespace pirp::io
