// Lays out a FormulaProgram as statements. A value gets a statement of its own if it is used twice, has fewer
// loops than its user, or is long. A subclass spells them in its language.
#pragma once

#include <map>
#include <span>
#include <string>

#include "common/formula_program.hpp"

namespace pirp::io {

class FormulaPrinter {
 public:
  /// Keeps a reference to the program. `roots` are all the values that will be asked for.
  FormulaPrinter(const FormulaProgram& program, std::span<const int> roots);
  FormulaPrinter(const FormulaPrinter&) = delete;
  FormulaPrinter& operator=(const FormulaPrinter&) = delete;
  virtual ~FormulaPrinter() = default;

  // These add the statements that their result needs.

  /// The variable that holds a value. A new one is called `wanted`, if that is given.
  std::string variable(int value, const std::string& wanted = {});
  std::string condition(int value) { return text_of(value, {}).code; }

  /// Those that were added since the last call.
  std::string take_statements();

 protected:
  using Value = FormulaProgram::Value;
  using Loops = FormulaProgram::Loops;

  /// An assembly's region, with the text of its element.
  using Filled = std::pair<FormulaProgram::Region, std::string>;

  [[nodiscard]] virtual std::string number(double value) const = 0;
  [[nodiscard]] virtual std::string parameter(Index place) const = 0;
  [[nodiscard]] virtual std::string parameters(Index first, Index count) const = 0;
  /// An array with the loops `own`, as it is used within the loops `around`.
  [[nodiscard]] virtual std::string element(const std::string& array, const Loops& own,
                                            const Loops& around) const = 0;
  [[nodiscard]] virtual std::string function(const std::string& name) const = 0;
  /// One that the generated file defines.
  [[nodiscard]] virtual std::string helper(const std::string& name) const = 0;
  [[nodiscard]] virtual std::string comparison(const std::string& relation, const std::string& left,
                                               const std::string& right) const = 0;
  /// A call, or else an operator that binds more loosely than any other.
  [[nodiscard]] virtual std::string choice(const std::string& test, const std::string& yes,
                                           const std::string& no) const = 0;
  [[nodiscard]] virtual bool chooses_by_call() const = 0;
  [[nodiscard]] virtual std::string product(const std::string& matrix, const std::string& vector) const = 0;

  // These return statements.
  [[nodiscard]] virtual std::string define_whole(const std::string& name, const Loops& loops,
                                                 const std::string& whole) const = 0;
  [[nodiscard]] virtual std::string define_elements(const std::string& name, const Loops& loops,
                                                    const std::string& element) const = 0;
  /// `around` are the term's loops: `loops`, and the one that is summed over.
  [[nodiscard]] virtual std::string define_sum(const std::string& name, const Loops& loops,
                                               const Loops& around, const std::string& term) const = 0;
  [[nodiscard]] virtual std::string define_assembly(const std::string& name, const Loops& loops,
                                                    const std::vector<Filled>& regions) const = 0;

  /// The name of the data at this place among the program's.
  [[nodiscard]] virtual std::string data(Index place) const = 0;

 private:
  /// How tightly a text binds.
  enum class Binding { kChoice, kSum, kProduct, kSign, kCall };
  struct Text {
    std::string code;
    Binding binding = Binding::kCall;

    [[nodiscard]] std::string at_least(Binding needed) const {
      return binding < needed ? "(" + code + ")" : code;
    }
  };

  void count_use(int value);
  Text text_of(int value, const Loops& around);
  /// Of a value that is computed element by element, within its own loops.
  Text written_out(const Value& value);
  std::string define(int value, const std::string& wanted, const auto& statement);

  const FormulaProgram& program_;
  std::vector<int> uses_;
  std::map<int, std::string> names_;
  int numbered_ = 0;
  std::string statements_;
};

/// The data that a program's conditions and results use, by their places, with the names x1, x2, ...
std::map<Index, std::string> used_data(const FormulaProgram& program);

/// Whether those of any of the programs use a value of this kind.
bool uses_kind(std::span<const FormulaProgram* const> programs, FormulaProgram::Kind kind);

std::vector<Index> shape_of(const FormulaProgram::Loops& loops);

/// The conditions, the log weights and the slopes.
std::vector<int> roots_of(const FormulaProgram& program);

}  // namespace pirp::io
