// Everything is a loop over elements, which Stan differentiates about as fast as its vectorised functions,
// and in which only the chosen branch is evaluated. Data are arguments, since Stan differentiates with
// respect to a function's local variables.
#include "host/io/write/stan_formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/io/write/formula_printer.hpp"
#include "host/io/write/generated_code.hpp"

namespace pirp::io {
namespace {

using Loops = FormulaProgram::Loops;
using ProgramData = FormulaProgram::Data;

/// Numbers in the code are copied at each gradient, and compiled. docs/performance.md has what that costs.
constexpr std::size_t kMostNumbersInCode = 10'000;

std::string counter(const FormulaProgram::Loop& loop, const Loops& around) {
  constexpr std::string_view kLetters = "ijklm";
  const std::size_t depth = std::ranges::find(around, loop) - around.begin();
  return depth < kLetters.size() ? std::string(1, kLetters[depth]) : fmt::format("i{}", depth + 1);
}

std::string for_loops(const Loops& loops) {
  std::string text;
  for (const auto& loop : loops) text += fmt::format("for ({} in 1:{}) ", counter(loop, loops), loop.count);
  return text;
}

/// Without its sizes, it is the type of an argument.
std::string type_of(const std::vector<Index>& shape, bool is_whole = false, bool has_sizes = true) {
  if (shape.empty()) return "real";
  const std::string sizes = fmt::format("[{}]", fmt::join(shape, ", "));
  if (!is_whole && shape.size() <= 2)
    return (shape.size() == 1 ? "vector" : "matrix") + (has_sizes ? sizes : "");
  return fmt::format("array{} {}", has_sizes ? sizes : "[" + std::string(shape.size() - 1, ',') + "]",
                     is_whole ? "int" : "real");
}

std::string zeros(const Loops& loops) {
  constexpr std::array kFunctions = {"", "rep_vector", "rep_matrix"};
  const std::vector<Index> shape = shape_of(loops);
  if (shape.empty()) return "0";
  if (shape.size() < kFunctions.size())
    return fmt::format("{}(0, {})", kFunctions[shape.size()], fmt::join(shape, ", "));
  std::string text = "0.0";
  for (auto count = shape.rbegin(); count != shape.rend(); ++count)
    text = fmt::format("rep_array({}, {})", text, *count);
  return text;
}

class StanPrinter final : public FormulaPrinter {
 public:
  explicit StanPrinter(const FormulaProgram& program)
      : FormulaPrinter(program, roots_of(program)), data_(used_data(program)) {}

 private:
  std::string number(double value) const override { return stan_number(value); }
  std::string parameter(Index place) const override { return fmt::format("theta[{}]", place + 1); }
  std::string parameters(Index first, Index count) const override {
    return fmt::format("theta[{}:{}]", first + 1, first + count);
  }
  std::string element(const std::string& array, const Loops& own, const Loops& around) const override {
    if (own.empty()) return array;
    return fmt::format("{}[{}]", array, joined(own, [&](const auto& loop) { return counter(loop, around); }));
  }
  std::string function(const std::string& name) const override { return name; }
  std::string helper(const std::string& name) const override { return "pirp_" + name; }
  std::string comparison(const std::string& relation, const std::string& left,
                         const std::string& right) const override {
    return fmt::format("{} {} {}", left, relation, right);
  }
  std::string choice(const std::string& test, const std::string& yes, const std::string& no) const override {
    return fmt::format("{} ? {} : {}", test, yes, no);
  }
  bool chooses_by_call() const override { return false; }
  std::string product(const std::string& matrix, const std::string& vector) const override {
    return matrix + " * " + vector;
  }
  std::string data(Index place) const override { return data_.at(place); }

  std::string define_whole(const std::string& name, const Loops& loops,
                           const std::string& whole) const override {
    return fmt::format("    {} {} = {};\n", type_of(shape_of(loops)), name, whole);
  }
  std::string define_elements(const std::string& name, const Loops& loops,
                              const std::string& text) const override {
    if (loops.empty()) return define_whole(name, loops, text);
    return fmt::format("    {} {};\n    {}{} = {};\n", type_of(shape_of(loops)), name, for_loops(loops),
                       element(name, loops, loops), text);
  }
  std::string define_sum(const std::string& name, const Loops& loops, const Loops& around,
                         const std::string& term) const override {
    return define_whole(name, loops, zeros(loops)) +
           fmt::format("    {}{} += {};\n", for_loops(around), element(name, loops, around), term);
  }
  std::string define_assembly(const std::string& name, const Loops& loops,
                              const std::vector<Filled>& regions) const override {
    std::string text = define_whole(name, loops, zeros(loops));
    for (const Filled& filled : regions) {
      const FormulaProgram::Region& region = filled.first;
      const auto place = [&](const FormulaProgram::Loop& axis) {
        const Index first = axis.index == 0 ? region.row : region.column;
        const auto loop = std::ranges::find(region.loops, axis.index, &FormulaProgram::Loop::index);
        if (loop == region.loops.end()) return std::to_string(first + 1);
        return (first == 0 ? "" : fmt::format("{} + ", first)) + counter(*loop, region.loops);
      };
      text += fmt::format("    {}{}[{}] = {};\n", for_loops(region.loops), name, joined(loops, place),
                          filled.second);
    }
    return text;
  }

  std::map<Index, std::string> data_;
};

/// Lists within lists, between the two characters of `brackets`.
std::string nested(std::span<const double> numbers, std::span<const Index> shape, std::string_view brackets,
                   const auto& text_of) {
  if (shape.size() == 1) return brackets[0] + joined(numbers, text_of) + brackets[1];
  const std::size_t length = numbers.size() / shape[0];
  std::string text(1, brackets[0]);
  for (Index k = 0; k < shape[0]; ++k) {
    text += k == 0 ? "" : ",\n      ";
    text += nested(numbers.subspan(k * length, length), shape.subspan(1), brackets, text_of);
  }
  return text + brackets[1];
}

std::string place_from_one(double place) { return std::to_string(static_cast<Index>(place) + 1); }

/// One long list compiles much faster than a list for each row.
std::string literal(const ProgramData& data) {
  if (data.holds_places) return nested(data.numbers, data.shape, "{}", place_from_one);
  if (data.shape.size() > 2) return nested(data.numbers, data.shape, "{}", stan_number);
  const std::string list = joined(data.numbers, stan_number);
  return data.shape.size() == 1 ? fmt::format("to_vector({{{}}})", list)
                                : fmt::format("to_matrix({{{}}}, {}, 0)", list, fmt::join(data.shape, ", "));
}

std::string json_number(double value) {
  return std::isfinite(value) ? real_literal(value)
         : std::isnan(value)  ? "\"NaN\""
         : value > 0          ? "\"Inf\""
                              : "\"-Inf\"";
}

/// A line for each run of parameters with the same range.
std::string range_checks(const std::vector<FormulaProgram::Parameter>& parameters) {
  std::string text;
  for (std::size_t first = 0, end = 0; first < parameters.size(); first = end) {
    const double low = parameters[first].low, high = parameters[first].high;
    while (end < parameters.size() && parameters[end].low == low && parameters[end].high == high) ++end;
    const auto extreme = [&](const char* which) {
      return end == first + 1 ? fmt::format("theta[{}]", end)
                              : fmt::format("{}(theta[{}:{}])", which, first + 1, end);
    };
    std::vector<std::string> faults;
    if (std::isfinite(low)) faults.push_back(extreme("min") + " < " + real_literal(low));
    if (std::isfinite(high)) faults.push_back(extreme("max") + " > " + real_literal(high));
    if (!faults.empty())
      text += fmt::format("    if ({}) return negative_infinity();\n", fmt::join(faults, " || "));
  }
  return text;
}

std::string formula_body(const FormulaProgram& program) {
  StanPrinter printer(program);
  std::string text = fmt::format("    if (rows(theta) != {0}) reject(\"theta must have the size {0}\");\n",
                                 program.parameters.size());
  text += range_checks(program.parameters);
  for (const int condition : program.conditions) {
    const std::string holds = printer.condition(condition);
    text += printer.take_statements() + fmt::format("    if (!({})) return negative_infinity();\n", holds);
  }
  const std::string log_weights = printer.variable(program.log_weights, "log_weights");
  const std::string slopes = printer.variable(program.slopes, "slopes");
  return text + printer.take_statements() +
         fmt::format("    return pirp_half_log_determinant({}, {});\n", log_weights, slopes);
}

}  // namespace

std::string stan_number(double value) {
  return std::isfinite(value) ? real_literal(value)
         : std::isnan(value)  ? "not_a_number()"
         : value > 0          ? "positive_infinity()"
                              : "negative_infinity()";
}

bool has_data_file(const FormulaProgram& program) {
  std::size_t count = 0;
  for (const auto& [place, name] : used_data(program)) count += program.data[place].numbers.size();
  return count > kMostNumbersInCode;
}

std::string stan_formula(const FormulaProgram& program, const std::string& function) {
  const bool is_scalar = program.parameters.size() == 1, takes_data = has_data_file(program);
  std::string origins, declared, passed;
  for (const auto& [place, name] : used_data(program)) {
    const ProgramData& data = program.data[place];
    if (!data.origin.empty()) origins += comment("  //", name + " is " + data.origin + ".");
    declared += fmt::format(", data {} {}", type_of(data.shape, data.holds_places, false), name);
    passed += takes_data ? ", " + name : ",\n      " + literal(data);
  }
  return fmt::format(
      "\n{1}  real {0}_formula(vector theta{2}) {{\n{3}  }}\n"
      "\n  real {0}_lpdf({4} theta{5}) {{\n    return {0}_formula({6}{7});\n  }}\n",
      function, origins, declared, formula_body(program), is_scalar ? "real" : "vector",
      takes_data ? declared : "", is_scalar ? "[theta]'" : "theta", passed);
}

StanData stan_data(const FormulaProgram& program, const std::string& function) {
  StanData all;
  if (!has_data_file(program)) return all;
  for (const auto& [place, own_name] : used_data(program)) {
    const ProgramData& data = program.data[place];
    const std::string name = fmt::format("{}_{}", function, own_name);
    all.declarations += fmt::format("  {} {};\n", type_of(data.shape, data.holds_places), name);
    all.arguments += (all.arguments.empty() ? "" : ", ") + name;
    all.parameters += fmt::format(", data {} {}", type_of(data.shape, data.holds_places, false), name);
    all.json +=
        fmt::format(",\n  \"{}\": {}", name,
                    nested(data.numbers, data.shape, "[]", data.holds_places ? place_from_one : json_number));
  }
  return all;
}

}  // namespace pirp::io
