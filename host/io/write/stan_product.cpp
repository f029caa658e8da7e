#include "host/io/write/stan_product.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/io/write/generated_code.hpp"
#include "host/io/write/stan_formula.hpp"

namespace pirp::io {
namespace {

std::string width_of(const SplineTable::Axis& axis, const std::vector<std::string>& names) {
  return fmt::format("{} - ({})", stan_end(axis.upper, "fmin", names), stan_end(axis.lower, "fmax", names));
}

std::string argument_text(const ProductPrior& product, const ProductPrior::Argument& argument,
                          const std::vector<std::string>& names) {
  if (argument.place == ProductPrior::Argument::kConstant) return real_literal(argument.constant);
  if (!argument.is_standardized) return names[argument.place];
  const SplineTable::Axis& axis = product.axes[argument.place];
  const std::string origin =
      axis.lower.empty() ? stan_end(axis.upper, "fmin", names) : stan_end(axis.lower, "fmax", names);
  const std::string offset = fmt::format("{} - ({})", names[argument.place], origin);
  return axis.lower.empty() || axis.upper.empty() ? offset
                                                  : fmt::format("({}) / ({})", offset, width_of(axis, names));
}

}  // namespace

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

std::string stan_range_check(const SplineTable::Axis& axis, const std::vector<std::string>& names) {
  std::vector<std::string> faults;
  if (!axis.lower.empty()) faults.push_back(names.back() + " < " + stan_end(axis.lower, "fmax", names));
  if (!axis.upper.empty()) faults.push_back(names.back() + " > " + stan_end(axis.upper, "fmin", names));
  return faults.empty() ? ""
                        : fmt::format("    if ({}) return negative_infinity();\n", fmt::join(faults, " || "));
}

std::string stan_factor_name(const std::string& function, std::size_t factor) {
  return fmt::format("{}_factor{}", function, factor + 1);
}

std::string stan_product(const ProductPrior& product, const std::string& function) {
  const bool is_scalar = product.axes.size() == 1;
  std::vector<std::string> names;
  std::string body, declared;
  for (const SplineTable::Axis& axis : product.axes) {
    names.push_back(is_scalar ? "theta" : fmt::format("theta[{}]", names.size() + 1));
    body += stan_range_check(axis, names);
  }
  body += fmt::format("    real total = {};\n", real_literal(product.log_constant));
  for (std::size_t k = 0; k < product.factors.size(); ++k) {
    const auto& [density, arguments, divides] = product.factors[k];
    const std::string name = stan_factor_name(function, k);
    const auto* program = std::get_if<FormulaProgram>(&density);
    const StanData data = program != nullptr ? stan_data(*program, name) : StanData{};
    declared += data.parameters;
    const std::string list =
        joined(arguments, [&](const auto& one) { return argument_text(product, one, names); });
    body += fmt::format("    total {}= {}_lpdf({} |{}{});\n", divides ? '-' : '+', name,
                        arguments.size() == 1 ? list : "[" + list + "]'", data.arguments.empty() ? "" : " ",
                        data.arguments);
  }
  for (const int place : product.shares)
    body += fmt::format("    total -= log({});\n", width_of(product.axes[place], names));
  return fmt::format("\n  real {}_lpdf({} theta{}) {{\n{}    return total;\n  }}\n", function,
                     is_scalar ? "real" : "vector", declared, body);
}

}  // namespace pirp::io
