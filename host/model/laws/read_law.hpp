// From a model file's text to laws.
#pragma once

#include "host/model/file/spec.hpp"
#include "host/model/laws/family.hpp"
#include "host/model/laws/multi_normal.hpp"

namespace pirp::model {

std::vector<std::string> law_names();

/// Whether a definition states a law, and not a function of other statistics.
bool states_law(const Definition& definition);

/// What a definition states, with its vectors kept whole: independent rows, each with one law of one number,
/// or of several.
class StatedLaw {
 public:
  /// A density calls its own variable `name`. Keeps a reference to the definition. Throws InputError.
  StatedLaw(const Definition& definition, Scope scope, const std::string& name);

  /// 0 where no argument is a vector.
  [[nodiscard]] Index rows() const { return rows_; }
  /// How many numbers one row has, where its law is that of a vector. Otherwise 0.
  [[nodiscard]] Index width() const { return width_; }
  /// Of the statistic.
  [[nodiscard]] ArrayShape shape() const {
    return rows_ > 0 ? ArrayShape{rows_, width_} : ArrayShape{width_};
  }
  /// How many laws one row takes.
  [[nodiscard]] Index laws_per_row() const;
  [[nodiscard]] const Formula& source() const { return definition_->formula; }
  [[nodiscard]] const std::optional<MultiNormal>& multi_normal() const { return multi_normal_; }

  /// Those of one row, each given those before it, in consecutive variables. The row counts from 0, and may
  /// be row_index() itself.
  [[nodiscard]] std::vector<Law> laws(const Expr& row, int first_variable) const;
  /// The same for a law of one number, before it is censored.
  [[nodiscard]] Law uncensored(const Expr& row, int variable) const;
  /// In row_index().
  [[nodiscard]] const std::optional<SymbolicInterval>& censoring() const { return censoring_; }
  /// The family, the arguments and their checks alone, in row_index(). It takes no room among the variables.
  [[nodiscard]] Law outline() const;
  /// The numbers of one row, from the values of its laws.
  [[nodiscard]] std::vector<Expr> numbers(const Expr& row, std::vector<Expr> values) const;

 private:
  Law read_call(const Syntax& call, const Scope& scope);
  void read_arguments(const Syntax& call, const Scope& scope, Law& into);
  /// Notes an argument that is taken element by element.
  Expr element_of(const Array& argument);
  [[nodiscard]] std::vector<Law> unrestricted(const Expr& row, int first_variable) const;

  const Definition* definition_;
  Law undefined_;  ///< In kDraw and row_index(). Only what the user wrote is filled in.
  std::optional<SymbolicInterval> truncation_, censoring_;
  std::vector<Check> index_checks_;
  std::vector<Array> vectors_;
  std::optional<MultiNormal> multi_normal_;
  Index rows_ = 0, width_ = 0;
};

}  // namespace pirp::model
