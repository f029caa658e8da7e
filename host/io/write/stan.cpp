// A functions block for Stan.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "export_templates.hpp"
#include "host/io/write/formula_printer.hpp"
#include "host/io/write/generated_code.hpp"
#include "host/io/write/stan_formula.hpp"

namespace pirp::io {
namespace {

/// One end of an axis: the tightest of some affine functions of the parameters before it.
std::string stan_end(const std::vector<SplineTable::Line>& lines, std::string_view tightest,
                     const std::vector<std::string>& names) {
  std::string text;
  for (const SplineTable::Line& line : lines) {
    std::string sum = real_literal(line[0]);
    for (size_t k = 1; k < line.size(); ++k) {
      if (line[k] != 0)
        sum += fmt::format(" {} {} * {}", line[k] < 0 ? '-' : '+', real_literal(std::abs(line[k])),
                           names[k - 1]);
    }
    text = text.empty() ? sum : fmt::format("{}({}, {})", tightest, text, sum);
  }
  return text;
}

std::string stan_density(const SplineTable& table, const std::string& function) {
  const size_t count = table.axes.size();
  std::vector<std::string> names;
  std::vector<double> knots;
  std::string text = fmt::format("\n  real {}_lpdf({} theta) {{\n    vector[{}] z;\n", function,
                                 count == 1 ? "real" : "vector", count);
  for (const auto& axis : table.axes) {
    const auto low = stan_end(axis.lower, "fmax", names);
    const auto high = stan_end(axis.upper, "fmin", names);
    names.push_back(count == 1 ? "theta" : fmt::format("theta[{}]", names.size() + 1));
    text += fmt::format(
        "    if ({0} < {1} || {0} > {2}) return negative_infinity();\n    z[{3}] = pirp_position({0}, {1}, "
        "{2});\n",
        names.back(), low, high, names.size());
    knots.insert(knots.end(), axis.knots.begin(), axis.knots.end());
  }
  return text +
         fmt::format("    return pirp_spline(z, {{{}}},\n      {{{}}},\n      {{{}}});\n  }}\n",
                     joined(table.axes, [](const auto& axis) { return std::to_string(axis.knots.size()); }),
                     joined(knots, real_literal), joined(table.log_density, real_literal));
}

/// `arguments` are those after the bar, if there are any.
std::string stan_usage(const std::vector<SplineTable::Axis>& axes, const std::string& function,
                       const std::string& arguments = {}) {
  std::vector<std::string> names;
  std::string text;
  for (const auto& axis : axes) {
    std::string name = axis.name;  // Stan cannot declare beta[1], so it becomes beta_1.
    std::ranges::replace(name, '[', '_');
    std::erase(name, ']');
    text += fmt::format("  real<lower={}, upper={}> {};\n", stan_end(axis.lower, "fmax", names),
                        stan_end(axis.upper, "fmin", names), name);
    names.push_back(name);
  }
  const auto list = fmt::format("{}", fmt::join(names, ", "));
  return text + fmt::format("  target += {}_lpdf({}{}{});\n", function,
                            names.size() == 1 ? list : "[" + list + "]'", arguments.empty() ? "" : " | ",
                            arguments);
}

/// One end of each parameter's range, as a declaration takes it.
std::string stan_ends(const std::vector<FormulaProgram::Parameter>& parameters,
                      double FormulaProgram::Parameter::*end) {
  if (std::ranges::count(parameters, parameters[0].*end, end) == std::ssize(parameters))
    return stan_number(parameters[0].*end);
  return "[" + joined(parameters, [&](const auto& parameter) { return stan_number(parameter.*end); }) + "]'";
}

std::string stan_usage(const FormulaProgram& program, const std::string& function,
                       const std::string& arguments) {
  if (!program.nested_bounds.empty()) return stan_usage(program.nested_bounds, function, arguments);
  const auto& parameters = program.parameters;
  const std::string bounds =
      fmt::format("<lower={}, upper={}>", stan_ends(parameters, &FormulaProgram::Parameter::low),
                  stan_ends(parameters, &FormulaProgram::Parameter::high));
  return fmt::format(
      "  {} theta;\n  theta ~ {}({});\n{}",
      parameters.size() == 1 ? "real" + bounds : fmt::format("vector{}[{}]", bounds, parameters.size()),
      function, arguments, program.conditions.empty() ? "" : "Where `where` fails, the density is 0.\n");
}

/// The fixed functions that the priors call.
std::string stan_helpers(const SamplerPriors& priors) {
  const std::vector<const FormulaProgram*> formulas = formulas_of(priors);
  std::string code(formulas.size() < priors.continuous.size() ? kStanSpline : "");
  if (!formulas.empty()) code += section(kStanFormula, "The determinant");
  if (uses_kind(formulas, FormulaProgram::Kind::kGuard)) code += section(kStanFormula, "Guards");
  if (uses_kind(formulas, FormulaProgram::Kind::kMatrixCall)) code += section(kStanFormula, "multi_normal");
  return code;
}

std::string stan_atoms(const std::vector<SamplerPriors::Discrete>& priors) {
  std::string atoms = "\n  matrix pirp_atoms(int k) {\n", weights = "\n  vector pirp_weights(int k) {\n";
  for (size_t k = 0; k < priors.size(); ++k) {
    atoms += fmt::format(
        "    if (k == {}) return to_matrix({{{}}}, {}, {});\n", k + 1,
        joined(priors[k].atoms, [](const auto& axis) { return joined(axis.second, real_literal); }),
        priors[k].weights.size(), priors[k].atoms.size());
    weights += fmt::format("    if (k == {}) return to_vector({{{}}});\n", k + 1,
                           joined(priors[k].weights, real_literal));
  }
  const auto end = fmt::format("    reject(\"k must be from 1 to {}\");\n  }}\n", priors.size());
  return atoms + end + weights + end;
}

}  // namespace

StanFiles to_stan(const SamplerPriors& priors, const std::string& data_file) {
  std::string contents, json, code = stan_helpers(priors);
  for (size_t k = 0; k < priors.continuous.size(); ++k) {
    const auto& prior = priors.continuous[k];
    const auto function = priors.continuous.size() == 1 ? "pirp" : fmt::format("pirp_{}", k + 1);
    contents += fmt::format("{}_lpdf is {}. Declare and use it so:\n", function, summary(prior));
    if (const auto* table = std::get_if<SplineTable>(&prior.density)) {
      contents += stan_usage(table->axes, function);
      code += stan_density(*table, function);
      continue;
    }
    const auto& program = std::get<FormulaProgram>(prior.density);
    const StanData data = stan_data(program, function);
    contents += stan_usage(program, function, data.arguments);
    if (!data.json.empty()) {
      contents += fmt::format("Add the members of {} to your data, and this to your data block:\n{}",
                              data_file, data.declarations);
    }
    json += data.json;
    code += stan_formula(program, function);
  }
  if (!priors.discrete.empty()) {
    contents +=
        "pirp_atoms(k), with an atom in each row, and pirp_weights(k) serve a marginalised mixture:\n";
    for (size_t k = 0; k < priors.discrete.size(); ++k)
      contents += fmt::format("  k = {}: {}\n", k + 1, summary(priors.discrete[k]));
    code += stan_atoms(priors.discrete);
  }
  if (code.starts_with('\n')) code.erase(0, 1);
  return {opening_comment(priors, "Stan", "//", contents) + "\nfunctions {\n" + code + "}\n",
          json.empty() ? "" : std::string(kStanDataMark) + json + "\n}\n"};
}

}  // namespace pirp::io
