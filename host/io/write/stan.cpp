// A functions block for Stan.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "export_templates.hpp"
#include "host/io/write/generated_code.hpp"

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

std::string stan_usage(const SplineTable& table, const std::string& function) {
  std::vector<std::string> names;
  std::string text;
  for (const auto& axis : table.axes) {
    std::string name = axis.name;  // Stan cannot declare beta[1], so it becomes beta_1.
    std::ranges::replace(name, '[', '_');
    std::erase(name, ']');
    text += fmt::format("  real<lower={}, upper={}> {};\n", stan_end(axis.lower, "fmax", names),
                        stan_end(axis.upper, "fmin", names), name);
    names.push_back(name);
  }
  const auto list = fmt::format("{}", fmt::join(names, ", "));
  return text +
         fmt::format("  target += {}_lpdf({});\n", function, names.size() == 1 ? list : "[" + list + "]'");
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

std::string to_stan(const SamplerPriors& priors) {
  std::string contents;
  std::string code(priors.continuous.empty() ? "" : kStanSpline);
  for (size_t k = 0; k < priors.continuous.size(); ++k) {
    const auto& prior = priors.continuous[k];
    const auto function = priors.continuous.size() == 1 ? "pirp" : fmt::format("pirp_{}", k + 1);
    contents += fmt::format("{}_lpdf is {}. Declare and use it so:\n{}", function, summary(prior),
                            stan_usage(prior.table, function));
    code += stan_density(prior.table, function);
  }
  if (!priors.discrete.empty()) {
    contents +=
        "pirp_atoms(k), with an atom in each row, and pirp_weights(k) serve a marginalised mixture:\n";
    for (size_t k = 0; k < priors.discrete.size(); ++k)
      contents += fmt::format("  k = {}: {}\n", k + 1, summary(priors.discrete[k]));
    code += stan_atoms(priors.discrete);
  }
  return opening_comment(priors, "Stan", "//", contents) + "\nfunctions {\n" + code + "}\n";
}

}  // namespace pirp::io
