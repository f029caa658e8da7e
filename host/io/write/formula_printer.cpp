#include "host/io/write/formula_printer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace pirp::io {
namespace {

using Kind = FormulaProgram::Kind;

/// A longer text gets a statement of its own, so that lines stay readable.
constexpr std::size_t kLongestInline = 56;

bool is_computed_whole(Kind kind) {
  return kind == Kind::kData || kind == Kind::kParameters || kind == Kind::kSum || kind == Kind::kProduct ||
         kind == Kind::kMatrixCall || kind == Kind::kAssembly;
}

void for_each_used(const FormulaProgram& program, const auto& visit) {
  std::vector<bool> is_used(program.values.size());
  for (const int root : roots_of(program)) is_used[root] = true;
  for (std::size_t k = is_used.size(); k-- > 0;) {
    if (!is_used[k]) continue;
    visit(program.values[k]);
    for (const int operand : program.values[k].operands) is_used[operand] = true;
  }
}

}  // namespace

std::vector<Index> shape_of(const FormulaProgram::Loops& loops) {
  std::vector<Index> shape(loops.size());
  std::ranges::transform(loops, shape.begin(), &FormulaProgram::Loop::count);
  return shape;
}

std::vector<int> roots_of(const FormulaProgram& program) {
  std::vector<int> roots = program.conditions;
  roots.insert(roots.end(), {program.log_weights, program.slopes});
  return roots;
}

std::map<Index, std::string> used_data(const FormulaProgram& program) {
  std::map<Index, std::string> names;
  for_each_used(program, [&](const FormulaProgram::Value& value) {
    if (value.kind == Kind::kData) names.try_emplace(value.place);
  });
  int count = 0;
  for (auto& [place, name] : names) name = fmt::format("x{}", ++count);
  return names;
}

bool uses_kind(std::span<const FormulaProgram* const> programs, Kind kind) {
  bool found = false;
  for (const FormulaProgram* program : programs)
    for_each_used(*program, [&](const FormulaProgram::Value& value) { found = found || value.kind == kind; });
  return found;
}

FormulaPrinter::FormulaPrinter(const FormulaProgram& program, std::span<const int> roots)
    : program_(program), uses_(program.values.size()) {
  for (const int root : roots) count_use(root);
}

/// A comparison is no number, and is written out wherever it is used.
void FormulaPrinter::count_use(int value) {
  if (++uses_[value] > 1 && program_.values[value].kind != Kind::kComparison) return;
  for (const int operand : program_.values[value].operands) count_use(operand);
}

std::string FormulaPrinter::take_statements() { return std::exchange(statements_, {}); }

std::string FormulaPrinter::define(int value, const std::string& wanted, const auto& statement) {
  const std::string& name = names_[value] = wanted.empty() ? fmt::format("v{}", ++numbered_) : wanted;
  statements_ += statement(name);
  return name;
}

std::string FormulaPrinter::variable(int value, const std::string& wanted) {
  if (const auto found = names_.find(value); found != names_.end()) return found->second;
  const Value& own = program_.values[value];
  const auto as_whole = [&](const std::string& whole) {
    return define(value, wanted, [&](const auto& name) { return define_whole(name, own.loops, whole); });
  };
  switch (own.kind) {
    case Kind::kData:
      return data(own.place);
    case Kind::kParameters:
      if (own.loops[0].count == std::ssize(program_.parameters)) return "theta";
      return as_whole(parameters(own.place, own.loops[0].count));
    case Kind::kProduct:
    case Kind::kMatrixCall: {
      std::vector<std::string> arrays;
      for (const int operand : own.operands) arrays.push_back(variable(operand));
      return as_whole(own.kind == Kind::kProduct
                          ? product(arrays[0], arrays[1])
                          : fmt::format("{}({})", helper(own.name), fmt::join(arrays, ", ")));
    }
    case Kind::kSum: {
      const Loops& around = program_.values[own.operands[0]].loops;
      const std::string term = text_of(own.operands[0], around).code;
      return define(value, wanted,
                    [&](const auto& name) { return define_sum(name, own.loops, around, term); });
    }
    case Kind::kAssembly: {
      std::vector<Filled> regions;
      for (std::size_t k = 0; k < own.regions.size(); ++k)
        regions.emplace_back(own.regions[k], text_of(own.operands[k], own.regions[k].loops).code);
      return define(value, wanted,
                    [&](const auto& name) { return define_assembly(name, own.loops, regions); });
    }
    default: {
      const std::string text = written_out(own).code;
      return define(value, wanted, [&](const auto& name) { return define_elements(name, own.loops, text); });
    }
  }
}

FormulaPrinter::Text FormulaPrinter::text_of(int value, const Loops& around) {
  const Value& own = program_.values[value];
  if (own.kind == Kind::kNumber || own.kind == Kind::kParameter) return written_out(own);
  if (own.kind == Kind::kComparison) {
    const Text left = text_of(own.operands[0], around), right = text_of(own.operands[1], around);
    return {comparison(own.name, left.at_least(Binding::kSum), right.at_least(Binding::kSum))};
  }
  if (!is_computed_whole(own.kind) && uses_[value] == 1 && own.loops == around) {
    Text text = written_out(own);
    if (text.code.size() <= kLongestInline) return text;
    define(value, {}, [&](const auto& name) { return define_elements(name, own.loops, text.code); });
  }
  return {element(variable(value), own.loops, around)};
}

FormulaPrinter::Text FormulaPrinter::written_out(const Value& value) {
  std::vector<Text> operands;
  std::vector<std::string> codes;
  for (const int operand : value.operands)
    codes.push_back(operands.emplace_back(text_of(operand, value.loops)).code);
  switch (value.kind) {
    case Kind::kNumber:
      return {number(value.number), value.number < 0 ? Binding::kSign : Binding::kCall};
    case Kind::kParameter:
      return {parameter(value.place)};
    case Kind::kParameterAt:
      return {fmt::format("theta[{}]", codes[0])};
    case Kind::kInfix: {
      const bool is_sum = value.name == "+" || value.name == "-";
      const Binding binding = is_sum ? Binding::kSum : Binding::kProduct;
      return {fmt::format("{} {} {}", operands[0].at_least(binding), value.name,
                          operands[1].at_least(is_sum ? Binding::kProduct : Binding::kSign)),
              binding};
    }
    case Kind::kNegation:
      return {"-" + operands[0].at_least(Binding::kCall), Binding::kSign};
    case Kind::kChoice:
      return {choice(codes[0], operands[1].at_least(Binding::kSum), operands[2].at_least(Binding::kSum)),
              chooses_by_call() ? Binding::kCall : Binding::kChoice};
    default:
      return {fmt::format("{}({})", value.kind == Kind::kGuard ? helper(value.name) : function(value.name),
                          fmt::join(codes, ", "))};
  }
}

}  // namespace pirp::io
