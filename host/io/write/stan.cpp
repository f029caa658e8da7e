// A functions block for Stan.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "export_templates.hpp"
#include "host/io/write/formula_printer.hpp"
#include "host/io/write/generated_code.hpp"
#include "host/io/write/stan_formula.hpp"
#include "host/io/write/stan_product.hpp"

namespace pirp::io {
namespace {

/// Where the last of the named parameters lies on the line of the axis's knots.
std::string stan_position(const SplineTable::Axis& axis, const std::vector<std::string>& names) {
  const std::string low = stan_end(axis.lower, "fmax", names), high = stan_end(axis.upper, "fmin", names);
  const std::string& x = names.back();
  if (low.empty())
    return high.empty() ? "asinh(" + x + ")" : fmt::format("-fmax(log({} - {}), -800)", high, x);
  return high.empty() ? fmt::format("fmax(log({} - ({})), -800)", x, low)
                      : fmt::format("pirp_position({}, {}, {})", x, low, high);
}

std::string stan_density(const SplineTable& table, const std::string& function) {
  const size_t count = table.axes.size();
  std::vector<std::string> names;
  std::vector<double> knots;
  std::string text = fmt::format("\n  real {}_lpdf({} theta) {{\n    vector[{}] z;\n", function,
                                 count == 1 ? "real" : "vector", count);
  for (const auto& axis : table.axes) {
    names.push_back(count == 1 ? "theta" : fmt::format("theta[{}]", names.size() + 1));
    text += stan_range_check(axis, names) +
            fmt::format("    z[{}] = {};\n", names.size(), stan_position(axis, names));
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
    std::vector<std::string> bounds;
    if (!axis.lower.empty()) bounds.push_back("lower=" + stan_end(axis.lower, "fmax", names));
    if (!axis.upper.empty()) bounds.push_back("upper=" + stan_end(axis.upper, "fmin", names));
    text += fmt::format("  real{} {};\n", bounds.empty() ? "" : fmt::format("<{}>", fmt::join(bounds, ", ")),
                        name);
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
  const auto [formulas, has_tables, has_products] = parts_of(priors);
  std::string code(has_tables ? kStanSpline : "");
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

/// The code of one continuous prior, and what a program needs to use it.
struct StanPrior {
  std::string code, usage;
  StanData data;
};

StanPrior stan_prior(const SplineTable& table, const std::string& function) {
  return {stan_density(table, function), stan_usage(table.axes, function)};
}

StanPrior stan_prior(const FormulaProgram& program, const std::string& function) {
  const StanData data = stan_data(program, function);
  return {stan_formula(program, function), stan_usage(program, function, data.arguments), data};
}

StanPrior stan_prior(const ProductPrior& product, const std::string& function) {
  StanPrior whole;
  for (size_t k = 0; k < product.factors.size(); ++k) {
    const StanPrior part =
        std::visit([&](const auto& density) { return stan_prior(density, stan_factor_name(function, k)); },
                   product.factors[k].density);
    whole.code += part.code;
    whole.data.declarations += part.data.declarations;
    whole.data.arguments +=
        (whole.data.arguments.empty() || part.data.arguments.empty() ? "" : ", ") + part.data.arguments;
    whole.data.json += part.data.json;
  }
  whole.code += stan_product(product, function);
  whole.usage = stan_usage(product.axes, function, whole.data.arguments);
  return whole;
}

}  // namespace

StanFiles to_stan(const SamplerPriors& priors, const std::string& data_file) {
  std::string contents, json, code = stan_helpers(priors);
  for (const auto& [list, stem] :
       {std::pair{&priors.continuous, "pirp"}, std::pair{&priors.joint, "pirp_joint"}}) {
    for (size_t k = 0; k < list->size(); ++k) {
      const std::string function = list->size() == 1 ? stem : fmt::format("{}_{}", stem, k + 1);
      const StanPrior prior =
          std::visit([&](const auto& density) { return stan_prior(density, function); }, (*list)[k].density);
      contents += fmt::format("{}_lpdf is {}. Declare and use it so:\n{}", function, summary((*list)[k]),
                              prior.usage);
      if (!prior.data.json.empty()) {
        contents += fmt::format("Add the members of {} to your data, and this to your data block:\n{}",
                                data_file, prior.data.declarations);
      }
      json += prior.data.json;
      code += prior.code;
    }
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
