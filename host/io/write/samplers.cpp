// Generated code. The user's names appear only in comments and string literals, never as code.
#include <fmt/core.h>

#include <algorithm>

#include "export_templates.hpp"
#include "host/io/columns.hpp"
#include "host/io/input_file.hpp"
#include "host/io/write/formats.hpp"
#include "pirp/version.hpp"

namespace pirp::io {
namespace {

using Line = SplineTable::Line;

/// The shortest text that reads back exactly, and never as an integer.
std::string real(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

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

std::string comment(std::string_view mark, const std::string& text) {
  const std::string clean = without_controls(text, "\n\t");
  std::string lines;
  for (size_t start = 0, end = 0; start < clean.size(); start = end + 1) {
    end = std::min(clean.find('\n', start), clean.size());
    std::string line = clean.substr(start, end - start);
    if (!decode_utf8(line))
      std::ranges::replace_if(
          line, [](unsigned char c) { return c >= 0x80; }, '?');
    lines += fmt::format("{}{}{}\n", mark, line.empty() ? "" : " ", line);
  }
  return lines;
}

std::string preamble(const SamplerPriors& priors, std::string_view language, const std::string& contents) {
  std::string text = fmt::format("Priors for {}, written by pirp {} (format {}). Bounds are in nats.\n\n{}",
                                 language, kVersion, kFormat, contents);
  if (priors.continuous.empty()) text += "There is no density here: " + priors.why_no_density + "\n";
  std::string model = priors.model;
  std::erase(model, '\r');
  return model.empty() ? text : text + "\nThe model:\n\n" + model;
}

std::string names_of(const auto& items, const auto& name_of) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ", ").append(name_of(item));
  return text;
}

std::string describe(const SamplerPriors::Continuous& prior) {
  return fmt::format("{}, in ({}); its log density is within about {:.0e}", prior.title,
                     names_of(prior.table.axes, [](const auto& axis) { return axis.name; }),
                     std::max(prior.table.error, 1e-8));
}

std::string describe(const SamplerPriors::Discrete& prior) {
  return fmt::format("{} atoms in ({}): {}", prior.weights.size(),
                     names_of(prior.atoms, [](const auto& axis) { return axis.first; }), prior.title);
}

std::string stan_end(const std::vector<Line>& lines, std::string_view tightest,
                     const std::vector<std::string>& names) {
  std::string text;
  for (const Line& line : lines) {
    std::string sum = real(line[0]);
    for (size_t k = 1; k < line.size(); ++k) {
      if (line[k] != 0)
        sum += fmt::format(" {} {} * {}", line[k] < 0 ? '-' : '+', real(std::abs(line[k])), names[k - 1]);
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
    const auto low = stan_end(axis.lower, "fmax", names), high = stan_end(axis.upper, "fmin", names);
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
                     joined(knots, real), joined(table.log_density, real));
}

std::string stan_usage(const SplineTable& table, const std::string& function) {
  std::vector<std::string> names;
  std::string text;
  for (const auto& axis : table.axes) {
    text += fmt::format("  real<lower={}, upper={}> {};\n", stan_end(axis.lower, "fmax", names),
                        stan_end(axis.upper, "fmin", names), axis.name);
    names.push_back(axis.name);
  }
  const auto list = names_of(names, [](const auto& name) { return name; });
  return text +
         fmt::format("  target += {}_lpdf({});\n", function, names.size() == 1 ? list : "[" + list + "]'");
}

std::string stan_atoms(const std::vector<SamplerPriors::Discrete>& priors) {
  std::string atoms = "\n  matrix pirp_atoms(int k) {\n", weights = "\n  vector pirp_weights(int k) {\n";
  for (size_t k = 0; k < priors.size(); ++k) {
    atoms += fmt::format("    if (k == {}) return to_matrix({{{}}}, {}, {});\n", k + 1,
                         joined(priors[k].atoms, [](const auto& axis) { return joined(axis.second, real); }),
                         priors[k].weights.size(), priors[k].atoms.size());
    weights +=
        fmt::format("    if (k == {}) return to_vector({{{}}});\n", k + 1, joined(priors[k].weights, real));
  }
  const auto end = fmt::format("    reject(\"k must be from 1 to {}\");\n  }}\n", priors.size());
  return atoms + end + weights + end;
}

std::string python_string(std::string_view text) {
  std::string literal = "\"";
  for (const wchar_t c : decode_utf8(text).value_or(L"?")) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    literal +=
        plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\U{:08x}", static_cast<unsigned>(c));
  }
  return literal + '"';
}

std::string python_list(const std::vector<double>& values) { return "[" + joined(values, real) + "]"; }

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

std::string to_stan(const SamplerPriors& priors) {
  std::string contents, code(priors.continuous.empty() ? "" : kStanSpline);
  for (size_t k = 0; k < priors.continuous.size(); ++k) {
    const auto& prior = priors.continuous[k];
    const auto function = priors.continuous.size() == 1 ? "pirp" : fmt::format("pirp_{}", k + 1);
    contents += fmt::format("{}_lpdf is {}. Declare and use it so:\n{}", function, describe(prior),
                            stan_usage(prior.table, function));
    code += stan_density(prior.table, function);
  }
  if (!priors.discrete.empty()) {
    contents +=
        "pirp_atoms(k), with an atom in each row, and pirp_weights(k) serve a marginalised mixture:\n";
    for (size_t k = 0; k < priors.discrete.size(); ++k)
      contents += fmt::format("  k = {}: {}\n", k + 1, describe(priors.discrete[k]));
    code += stan_atoms(priors.discrete);
  }
  return comment("//", preamble(priors, "Stan", contents)) + "\nfunctions {\n" + code + "}\n";
}

std::string to_pymc(const SamplerPriors& priors) {
  std::string contents;
  for (size_t k = 0; k < priors.continuous.size(); ++k)
    contents += fmt::format("prior(name, {}) is {}.\n", k, describe(priors.continuous[k]));
  for (size_t k = 0; k < priors.discrete.size(); ++k)
    contents += fmt::format("atoms({}) has {}\n", k, describe(priors.discrete[k]));
  constexpr std::string_view kPlaceholder = "DATA = {}";
  std::string code(kPymcPrior);
  code.replace(code.find(kPlaceholder), kPlaceholder.size(), python_data(priors));
  return comment("#", preamble(priors, "PyMC", contents)) + "\n" + code;
}

}  // namespace pirp::io
