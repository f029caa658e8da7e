// An array has an axis for each of its loops, in their order, so that broadcasting aligns them.
#include "host/io/write/pymc_formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/io/write/formula_printer.hpp"
#include "host/io/write/generated_code.hpp"

namespace pirp::io {
namespace {

class PytensorPrinter final : public FormulaPrinter {
 public:
  PytensorPrinter(const FormulaProgram& program, std::span<const int> roots)
      : FormulaPrinter(program, roots), data_(used_data(program)) {}

 private:
  std::string number(double value) const override { return python_number(value); }
  std::string parameter(Index place) const override { return fmt::format("theta[{}]", place); }
  std::string parameters(Index first, Index count) const override {
    return fmt::format("theta[{}:{}]", first, first + count);
  }
  std::string element(const std::string& array, const Loops& own, const Loops& around) const override {
    if (std::ranges::equal(own, std::span(around).last(own.size()))) return array;
    const auto axis = [&](const auto& loop) { return std::ranges::count(own, loop) > 0 ? ":" : "None"; };
    return fmt::format("{}[{}]", array, joined(around, axis));
  }
  std::string function(const std::string& name) const override {
    static const std::map<std::string, std::string> kRenamed = {
        {"lgamma", "gammaln"}, {"atan", "arctan"}, {"log1p_exp", "softplus"}, {"pow", "power"}};
    return "pt." + (kRenamed.contains(name) ? kRenamed.at(name) : name);
  }
  std::string helper(const std::string& name) const override { return "_" + name; }
  std::string comparison(const std::string& relation, const std::string& left,
                         const std::string& right) const override {
    if (relation[0] == '<') return fmt::format("{} {} {}", left, relation, right);
    return fmt::format("pt.{}({}, {})", relation == "==" ? "eq" : "neq", left, right);
  }
  std::string choice(const std::string& test, const std::string& yes, const std::string& no) const override {
    return fmt::format("_where({}, {}, {})", test, yes, no);
  }
  bool chooses_by_call() const override { return true; }
  std::string product(const std::string& matrix, const std::string& vector) const override {
    return matrix + " @ " + vector;
  }
  std::string data(Index place) const override { return data_.at(place); }

  std::string define_whole(const std::string& name, const Loops&, const std::string& whole) const override {
    return fmt::format("    {} = {}\n", name, whole);
  }
  std::string define_elements(const std::string& name, const Loops& loops,
                              const std::string& text) const override {
    return define_whole(name, loops, text);
  }
  std::string define_sum(const std::string& name, const Loops& loops, const Loops& around,
                         const std::string& term) const override {
    const auto axis = std::ranges::mismatch(around, loops).in1 - around.begin();
    return define_whole(name, loops, fmt::format("pt.sum({}, axis={})", term, axis));
  }
  std::string define_assembly(const std::string& name, const Loops& loops,
                              const std::vector<Filled>& regions) const override {
    std::string text = define_whole(name, loops, fmt::format("_zeros({})", fmt::join(shape_of(loops), ", ")));
    for (const Filled& filled : regions) {
      const FormulaProgram::Region& region = filled.first;
      const auto place = [&](const FormulaProgram::Loop& axis) {
        const Index first = axis.index == 0 ? region.row : region.column;
        const auto loop = std::ranges::find(region.loops, axis.index, &FormulaProgram::Loop::index);
        return loop == region.loops.end() ? std::to_string(first)
                                          : fmt::format("{}:{}", first, first + loop->count);
      };
      text += fmt::format("    {0} = {0}[{1}].set({2})\n", name, joined(loops, place), filled.second);
    }
    return text;
  }

  std::map<Index, std::string> data_;
};

}  // namespace

std::string python_number(double value) {
  return std::isfinite(value) ? real_literal(value)
         : std::isnan(value)  ? "np.nan"
         : value > 0          ? "np.inf"
                              : "-np.inf";
}

std::string pymc_formula(const FormulaProgram& program, const std::string& suffix) {
  std::string arguments = "theta", origins;
  for (const auto& [place, name] : used_data(program)) {
    arguments += ", " + name;
    if (const std::string& origin = program.data[place].origin; !origin.empty())
      origins += comment("    #", fmt::format("{} is {}.", name, origin));
  }
  PytensorPrinter of_conditions(program, program.conditions);
  const std::string conditions =
      joined(program.conditions, [&](int value) { return of_conditions.condition(value); });

  PytensorPrinter printer(program, std::array{program.log_weights, program.slopes});
  const std::string log_weights = printer.variable(program.log_weights, "log_weights");
  const std::string slopes = printer.variable(program.slopes, "slopes");
  return fmt::format(
      "def _conditions{0}({1}):\n{2}    return [{3}]\n\n\n"
      "def _information{0}({1}):\n{4}{5}    return {6}, {7}\n\n\n",
      suffix, arguments, of_conditions.take_statements(), conditions, origins, printer.take_statements(),
      log_weights, slopes);
}

/// Python reads a long text much faster than a long list.
std::string pymc_arrays(const FormulaProgram& program) {
  std::string text;
  for (const auto& [place, name] : used_data(program)) {
    const FormulaProgram::Data& data = program.data[place];
    text += fmt::format("\n      _array([{}], {}, \"\"\"{}\"\"\"),", fmt::join(data.shape, ", "),
                        data.holds_places ? "int" : "float",
                        joined(data.numbers, [](double value) { return fmt::format("{}", value); }));
  }
  return "[" + text + "]";
}

}  // namespace pirp::io
