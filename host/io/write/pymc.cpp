// A Python module for PyMC: pymc_prior.py, with the priors as its data.
#include <fmt/format.h>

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

/// Prints the priors as entries of DATA, and gathers the functions of their formulas.
class PriorPrinter {
 public:
  explicit PriorPrinter(size_t formulas) : is_lone_(formulas == 1) {}

  std::string operator()(const SplineTable& table) const {
    return fmt::format(R"({{"axes": [{}], "values": {}}})", python_axes(table.axes),
                       python_list(table.log_density));
  }

  std::string operator()(const FormulaProgram& program) {
    const std::string suffix = is_lone_ ? "" : fmt::format("_{}", formulas_++);
    functions += pymc_formula(program, suffix);
    return python_formula(program, suffix);
  }

  std::string operator()(const ProductPrior& product) {
    const auto argument = [](const ProductPrior::Argument& one) {
      return fmt::format("({}, {}, {})", one.place, one.is_standardized ? "True" : "False",
                         python_number(one.constant));
    };
    const auto factor = [&](const ProductPrior::Factor& one) {
      return fmt::format("({}, {}, [{}])", one.divides ? -1 : 1, std::visit(*this, one.density),
                         joined(one.arguments, argument));
    };
    return fmt::format(
        R"({{"axes": [{}], "start": {}, "factors": [{}], "shares": [{}], "log_constant": {}}})",
        python_axes(product.axes), python_list(product.start), joined(product.factors, factor),
        fmt::join(product.shares, ", "), python_number(product.log_constant));
  }

  std::string functions;

 private:
  bool is_lone_;
  size_t formulas_ = 0;
};

std::string python_data(const SamplerPriors& priors, PriorPrinter& printer) {
  const auto discrete = [](const SamplerPriors::Discrete& prior) {
    const auto axis = [](const auto& named) {
      return python_string(named.first) + ": " + python_list(named.second);
    };
    return fmt::format(R"({{"atoms": {{{}}}, "weights": {}}})", joined(prior.atoms, axis),
                       python_list(prior.weights));
  };
  const auto continuous = [&](const SamplerPriors::Continuous& prior) {
    return std::visit(printer, prior.density);
  };
  std::string entries = joined(priors.continuous, continuous), places;
  for (size_t k = 0; k < priors.joint.size(); ++k) {
    entries += ",\n      " + continuous(priors.joint[k]);
    places += fmt::format("{}{}", k == 0 ? "" : ", ", priors.continuous.size() + k);
  }
  return fmt::format(
      "DATA = {{\n    \"discrete\": [{}],\n    \"continuous\": [{}],\n{}    \"why_no_density\": {},\n}}\n",
      joined(priors.discrete, discrete), entries, places.empty() ? "" : "    \"joint\": [" + places + "],\n",
      python_string(priors.why_no_density));
}

}  // namespace

std::string to_pymc(const SamplerPriors& priors) {
  std::string contents;
  for (size_t k = 0; k < priors.continuous.size(); ++k)
    contents += fmt::format("prior(name, {}) is {}.\n", k, summary(priors.continuous[k]));
  for (size_t k = 0; k < priors.joint.size(); ++k)
    contents += fmt::format("joint(name, {}) is {}.\n", k, summary(priors.joint[k]));
  for (size_t k = 0; k < priors.discrete.size(); ++k)
    contents += fmt::format("atoms({}) has {}\n", k, summary(priors.discrete[k]));
  const auto [formulas, has_tables, has_products] = parts_of(priors);
  std::string code(section(kPymcPrior, "For every prior"));
  const auto add = [&](std::string_view title, std::string_view from = kPymcPrior) {
    code += section(from, title).substr(1);
  };
  if (has_tables) add("Tables");
  if (!formulas.empty()) add("Formulas", kPymcFormula);
  if (uses_kind(formulas, FormulaProgram::Kind::kGuard)) add("Guards", kPymcFormula);
  if (uses_kind(formulas, FormulaProgram::Kind::kMatrixCall)) add("multi_normal", kPymcFormula);
  if (has_products) add("Products");
  if (!priors.joint.empty()) add("Joint priors");
  PriorPrinter printer(formulas.size());
  const std::string data = python_data(priors, printer);
  return opening_comment(priors, "PyMC", "#", contents) + "\n" + code + '\n' + printer.functions + data;
}

}  // namespace pirp::io
